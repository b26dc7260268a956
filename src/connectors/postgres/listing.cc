#include "connectors/postgres/listing.h"

#include <fmt/format.h>

#include "base/text.h"

namespace tarn::postgres {
namespace {

constexpr const char* kListingSql = R"(
SELECT CASE nspname WHEN 'public' THEN '' ELSE nspname || '.' END || relname,
  CASE WHEN relispartition THEN 'a partition of another table'
       WHEN relname ~ '^tarn_load_[0-9a-f]{16}_[0-9a-f]{12}$' THEN 'part of a load'
       WHEN relkind = 'v' THEN 'a view'
       WHEN relkind = 'm' THEN 'a materialized view'
       WHEN relkind = 'f' THEN 'a foreign table'
       WHEN NOT has_schema_privilege(n.oid, 'USAGE') OR NOT has_any_column_privilege(c.oid, 'SELECT')
       THEN 'a table that this role may not read' END,
  c.oid, format('%I.%I', nspname, relname), relkind,
  relkind IN ('r', 'p') AND has_table_privilege(c.oid, 'SELECT')
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)'
ORDER BY nspname <> 'public', nspname, relname)";

}  // namespace

std::vector<ListedTable> ListTables(Connection& connection) {
  const Result result = connection.Query(kListingSql);
  std::vector<ListedTable> tables(result.rows());
  for (int row = 0; row < result.rows(); ++row) {
    tables[row] = {.table = {.name = result.Text(row, 0), .skipped_as = result.Text(row, 1)},
                   .oid = static_cast<Oid>(result.Number(row, 2)),
                   .sql_name = result.Text(row, 3),
                   .kind = result.Text(row, 4)[0],
                   .lockable = result.Flag(row, 5)};
  }
  return tables;
}

const ListedTable& FindTable(const std::vector<ListedTable>& tables, const std::string& name) {
  const ListedTable* found = nullptr;
  for (const ListedTable& table : tables) {
    if (!EqualsIgnoringCase(table.table.name, name)) continue;
    if (found != nullptr) {
      throw Error(ErrorKind::kSource, fmt::format("{} and {} would have the same name in the lake",
                                                  found->sql_name, table.sql_name))
          .WithHint(fmt::format("sync each with --query {} --as NAME",
                                ShellWord("TABLE " + table.sql_name)));
    }
    found = &table;
  }
  if (found != nullptr) return *found;
  std::vector<std::string> names;
  names.reserve(tables.size());
  for (const ListedTable& table : tables) names.push_back(table.table.name);
  throw Error(ErrorKind::kSource, fmt::format("the database has no table '{}'", name))
      .WithHint(names.empty() ? "check the database's name" : SuggestName(name, names, "tables"));
}

}  // namespace tarn::postgres
