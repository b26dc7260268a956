#pragma once

#include <string>
#include <vector>

#include "connectors/postgres/connection.h"
#include "connectors/source.h"

namespace tarn::postgres {

// A table, view or the like outside the system's schemas.
struct ListedTable {
  SourceTable table;  // Named "schema.table", or in `public` just "table".
  Oid oid = 0;
  std::string sql_name;
  char kind = 'r';        // pg_class.relkind
  bool lockable = false;  // LOCK takes it from this role.
};

std::vector<ListedTable> ListTables(Connection& connection);

// Ignores case. Throws kSource unless there is exactly one.
const ListedTable& FindTable(const std::vector<ListedTable>& tables, const std::string& name);

}  // namespace tarn::postgres
