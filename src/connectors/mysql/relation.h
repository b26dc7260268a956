#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/mysql/columns.h"
#include "connectors/mysql/connection.h"
#include "connectors/source.h"

namespace tarn::mysql {

// No sql_mode may pad a table's value, or refuse one that it holds when that bounds a range. Views
// and queries keep the server's own, which is part of what they mean.
inline constexpr const char* kSetTableMode = "SET SESSION sql_mode = 'ALLOW_INVALID_DATES'";

// One column of the index that a table is read by.
struct KeyPart {
  std::string name;
  size_t fetch = 0;  // Its exact value, among the relation's.
  bool descending = false;
  bool is_integer = false;
  std::string charset;  // Of text, in which a literal must be; empty for other types.
};

// A table, view or query, as far as a request reads it.
struct Relation {
  std::string label;  // For messages.
  std::string from;   // For FROM.
  std::vector<ColumnPlan> columns;
  std::vector<Fetch> fetches;  // Those of `columns`, and then any more that `key` needs.
  std::vector<std::string> primary_key;
  // Unique, never NULL, and able to serve ranges. Empty if there is no such index.
  std::vector<KeyPart> key;
  // Whether a transaction sees one state of it, statement after statement. If not, only a single
  // statement does, and there is no `key`.
  bool steady = false;
  std::string engine;         // Empty for a view or a query.
  int64_t rows_estimate = 0;  // Of a table, as is the next.
  int64_t bytes_estimate = 0;

  // Also keeps a table's columns as they are until the transaction ends, and sets the session's
  // sql_mode for reading. Throws kSource or kUsage.
  static Relation Describe(Connection& connection, const ReadRequest& request);

  // All `fetches` of the rows that meet `condition`, or of all if it is empty, in the key's order.
  std::string Select(const std::string& condition) const { return Select(fetches, condition); }
  std::string Select(std::span<const Fetch> results, const std::string& condition) const;
};

// Makes the transaction hold off any change to the table's definition, without reading a row.
void HoldDefinition(Connection& connection, const std::string& table);

// Those of the session's database.
std::vector<SourceTable> ListRelations(Connection& connection);

}  // namespace tarn::mysql
