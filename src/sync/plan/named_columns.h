#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "catalog/table.h"
#include "sync/definition.h"
#include "sync/plan/shards.h"
#include "sync/source_pool.h"
#include "sync/table_options.h"

namespace tarn {

// The index of the column that an option, such as "--key", names. Throws kUsage if there is none.
size_t FindNamedColumn(const TableLayout& layout, std::string_view option, const std::string& name);

// The columns that --exclude and --type name. Each applies to the tables that have it, so only one
// that no table has can be known for a misspelling, which must not let a secret column through.
class NamedColumns {
 public:
  explicit NamedColumns(const TableOptions& options);

  bool AllFound() const { return missing_.empty(); }
  // Takes the names in these options as found.
  void Accept(const TableOptions& options);
  // Looks for the others in the sources, and returns whether all are found.
  bool Find(SourcePool& pool, std::span<const Definition> tables);
  // The same, but throws kUsage for one that is in none.
  void Check(SourcePool& pool, std::span<const Definition> tables);

 private:
  void See(const std::string& column);
  void FindIn(SourcePool& pool, const Definition& table, const Shard& shard);

  std::map<std::string, std::string> types_;    // Some JSON cannot be read without.
  std::map<std::string, std::string> missing_;  // The option, by name in lower case.
  std::set<std::string> seen_;                  // The sources' columns.
};

}  // namespace tarn
