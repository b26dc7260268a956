#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "sql/query_shape.h"
#include "sql/session.h"

namespace tarn {

// Shows a session the lake's tables as views, each only once a statement names it. The caller
// keeps the snapshot that it passes pinned.
class LakeViews {
 public:
  explicit LakeViews(const Catalog& catalog) : catalog_(&catalog) {}

  // Lists the files of the tables that `sql` mentions ahead of binding them. It needs no session,
  // so it can run while one starts.
  void ReadAhead(const std::string& sql, int64_t snapshot);

  // The table that a name in a query stands for, if it is the lake's.
  std::optional<TableVersion> Resolve(const TableUse& use, int64_t snapshot) const;

  // Binds the tables of a query to the files that it may need, and returns them.
  // REQUIRES: no statement has changed the session, and `shape` has no outside input.
  std::vector<TableVersion> BindPruned(SqlSession& session, const QueryShape& shape,
                                       int64_t snapshot);

  // Binds, whole, each table that any statement might mean by the words in it, and brings those
  // that were bound before to `snapshot`, since the user's own views may read them. Returns
  // whether it bound any.
  bool BindMentioned(SqlSession& session, const std::string& sql, int64_t snapshot);

 private:
  void Bind(SqlSession& session, const TableVersion& table, const Condition& condition);

  const Catalog* catalog_;
  // By table and version.
  std::map<std::pair<std::string, int64_t>, std::vector<DataFile>> read_ahead_;
  // For each table, the snapshot of its version, or nullopt if it is bound to only some files.
  std::map<std::string, std::optional<int64_t>> bound_;
};

}  // namespace tarn
