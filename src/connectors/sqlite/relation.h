#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/source.h"
#include "connectors/sqlite/file/snapshot.h"

namespace tarn::sqlite {

// What SQLite makes of a declared type.
enum class Affinity : uint8_t { kNone, kText, kNumeric, kInteger, kReal };
Affinity AffinityOf(std::string_view declared);

struct RelationColumn {
  std::string name;
  std::string declared;
  size_t result_index = 0;  // Its place in the rows of Relation::select.

  // The rest is for the columns of a stored table.
  Affinity affinity = Affinity::kNone;
  std::optional<std::string> default_sql;
  bool is_rowid = false;
  std::optional<size_t> field;  // Its place in a record; none if it is computed on reading.
};

// Ends Relation::select for a stored table.
inline constexpr std::string_view kNotIndexed = " NOT INDEXED";

// The table, view or query that a request reads.
struct Relation {
  std::string label;                    // For messages: "'orders'" or "the query".
  std::string definition;               // Its SQL.
  std::vector<RelationColumn> columns;  // Those that the request picks, in its order.
  TableReader::PrimaryKey key;

  PageNumber root_page = 0;  // 0 unless it is a stored table.
  bool has_rowid = false;

  std::string select;                 // A statement that reads it.
  std::optional<size_t> rowid_index;  // The rowid's place in that statement's rows.

  // Whether every column can be read from the table's records.
  bool IsStored() const;

  // Throws kSource if there is no such table, or libsqlite refuses it.
  static Relation Describe(const Snapshot& snapshot, const ReadRequest& request);
};

// By name, and without SQLite's own.
std::vector<SourceTable> ListRelations(const Snapshot& snapshot);

}  // namespace tarn::sqlite
