#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/mssql/connection.h"
#include "connectors/target.h"

namespace tarn::mssql {

std::string QuoteTable(const TableName& table);

// What a server says of a table that is to be loaded, as far as this user may see it.
struct TableFacts {
  struct Dependent {
    enum class Kind : uint8_t { kForeignKey, kDisabledForeignKey, kModule };
    Kind kind = Kind::kModule;  // A view, a trigger, a function or a procedure.
    std::string name;
    TableName child;  // Of a foreign key.
  };

  TargetTable table;
  std::string identity;                           // Its column, if any.
  std::map<std::string, std::string> collations;  // By column.
  std::vector<Dependent> dependents;
  std::set<std::string> trimmed;  // Columns made under ANSI_PADDING OFF.
  // What a new table would not have, by name.
  std::vector<std::string> parts;
  bool allows_truncate = false;
  bool is_referenced = false;  // By a foreign key, which this user may not be shown.
  bool sees_all = false;       // Every object and grant of the database.

  static std::optional<TableFacts> Of(Connection& connection, const TableName& name);
};

}  // namespace tarn::mssql
