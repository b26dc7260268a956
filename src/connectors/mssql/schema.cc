#include "connectors/mssql/schema.h"

#include <fmt/format.h>

#include <utility>

#include "connectors/target_sql.h"

namespace tarn::mssql {
namespace {

using Row = Connection::Row;

// TRUNCATE needs ALTER, and is refused for a table whose changes are tracked or that something is
// bound to. It would also start an identity over.
constexpr std::string_view kFindTable =
    R"(SELECT o.name, SCHEMA_NAME(o.schema_id), LOWER(o.type_desc), o.object_id,
  CASE WHEN HAS_PERMS_BY_NAME(QUOTENAME(SCHEMA_NAME(o.schema_id)) + N'.' + QUOTENAME(o.name), 'OBJECT', 'ALTER') = 1
    AND t.is_replicated = 0 AND t.is_merge_published = 0 AND t.is_tracked_by_cdc = 0
    AND t.temporal_type = 0 AND t.is_memory_optimized = 0 THEN 1 ELSE 0 END,
  OBJECTPROPERTY(o.object_id, 'TableHasForeignRef'),
  HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'VIEW DEFINITION')
FROM sys.objects AS o LEFT JOIN sys.tables AS t ON t.object_id = o.object_id
WHERE o.schema_id = SCHEMA_ID({}) AND LOWER(o.name) = LOWER({}))";

constexpr std::string_view kColumns =
    R"(SELECT name, ISNULL(TYPE_NAME(system_type_id), TYPE_NAME(user_type_id)),
  max_length, [precision], scale, is_nullable, is_identity, default_object_id,
  CASE WHEN is_computed = 1 OR generated_always_type <> 0 OR system_type_id = 189 THEN 1 ELSE 0 END,
  collation_name, is_ansi_padded
FROM sys.columns WHERE object_id = {} ORDER BY column_id)";

constexpr std::string_view kKeys =
    R"(SELECT i.index_id, i.is_primary_key, COL_NAME(c.object_id, c.column_id)
FROM sys.indexes AS i JOIN sys.index_columns AS c ON c.object_id = i.object_id AND c.index_id = i.index_id
WHERE i.object_id = {} AND i.is_unique = 1 AND i.has_filter = 0 AND i.is_disabled = 0 AND c.key_ordinal > 0
ORDER BY i.index_id, c.key_ordinal)";

// The numbers are those of Dependent::Kind. Unlike sys.sql_expression_dependencies, the older
// sys.sql_dependencies needs no permission on the database.
constexpr std::string_view kDependents = R"(SELECT CAST(is_disabled AS int), OBJECT_NAME(object_id),
  OBJECT_SCHEMA_NAME(parent_object_id), OBJECT_NAME(parent_object_id)
FROM sys.foreign_keys WHERE referenced_object_id = {0}
UNION SELECT 2, OBJECT_NAME(object_id), NULL, NULL FROM sys.objects
WHERE type IN ('V', 'TR', 'FN', 'IF', 'TF', 'P') AND (parent_object_id = {0}
  OR object_id IN (SELECT object_id FROM sys.sql_dependencies WHERE referenced_major_id = {0})))";

constexpr std::string_view kParts = R"(SELECT name FROM sys.indexes
WHERE object_id = {0} AND index_id > 0 AND is_primary_key = 0 AND is_hypothetical = 0
UNION ALL SELECT name FROM sys.objects WHERE parent_object_id = {0} AND type IN ('C', 'D', 'F')
UNION ALL SELECT DISTINCT N'its grants' FROM sys.database_permissions WHERE class = 1 AND major_id = {0})";

std::string Declared(const Row& column) {
  const std::string& type = column[1];
  if (type == "decimal" || type == "numeric")
    return fmt::format("{}({},{})", type, column[3], column[4]);
  if (type == "time" || type == "datetime2" || type == "datetimeoffset")
    return fmt::format("{}({})", type, column[4]);
  if (!type.ends_with("char") && !type.ends_with("binary")) return type;
  const int bytes = std::stoi(column[2]);
  return bytes < 0 ? type + "(max)" : fmt::format("{}({})", type, bytes / (type[0] == 'n' ? 2 : 1));
}

}  // namespace

std::string QuoteTable(const TableName& table) {
  return (table.schema.empty() ? "" : Bracket(table.schema) + ".") + Bracket(table.name);
}

std::optional<TableFacts> TableFacts::Of(Connection& connection, const TableName& name) {
  const std::vector<Row> objects = connection.Query(
      fmt::format(kFindTable, name.schema.empty() ? "" : Literal(name.schema), Literal(name.name)));
  std::vector<std::string> names;
  for (const Row& object : objects) names.push_back(object[0]);
  const std::optional<size_t> found = FindName(name.name, names);
  if (!found) return std::nullopt;
  const Row& object = objects[*found];
  if (object[2] != "user_table") throw NotATable(object[0], object[2]);
  const int id = std::stoi(object[3]);

  TableFacts facts = {.table = {.name = {.schema = object[1], .name = object[0]}}};
  for (const Row& row : connection.Query(fmt::format(kColumns, id))) {
    facts.table.columns.push_back({.name = row[0],
                                   .declared = Declared(row),
                                   .not_null = row[5] == "0",
                                   .has_default = row[6] == "1" || row[7] != "0",
                                   .computed = row[8] == "1"});
    if (row[6] == "1") facts.identity = row[0];
    if (!row[9].empty()) facts.collations[row[0]] = row[9];
    if (row[1].starts_with("var") && row[2] != "-1" && row[10] == "0") facts.trimmed.insert(row[0]);
  }
  std::string last;
  for (const Row& row : connection.Query(fmt::format(kKeys, id))) {
    const bool is_primary = row[1] == "1";
    if (std::exchange(last, row[0]) != row[0] && !is_primary)
      facts.table.unique_keys.emplace_back();
    (is_primary ? facts.table.primary_key : facts.table.unique_keys.back()).push_back(row[2]);
  }
  for (const Row& row : connection.Query(fmt::format(kDependents, id))) {
    facts.dependents.push_back({.kind = static_cast<Dependent::Kind>(std::stoi(row[0])),
                                .name = row[1],
                                .child = {.schema = row[2], .name = row[3]}});
  }
  for (const Row& row : connection.Query(fmt::format(kParts, id))) facts.parts.push_back(row[0]);
  if (!facts.identity.empty()) facts.parts.emplace_back("its identity");
  facts.is_referenced = object[5] == "1";
  facts.sees_all = object[6] == "1";
  facts.allows_truncate = object[4] == "1" && facts.identity.empty() && facts.dependents.empty();
  return facts;
}

}  // namespace tarn::mssql
