#include "connectors/duckdb/schema.h"

#include <fmt/format.h>

#include "base/text.h"
#include "connectors/target_sql.h"
#include "sql/tokens.h"

namespace tarn::duckdb {
namespace {

std::string InSchema(const TableName& table) {
  return "database_name = current_database() AND lower(schema_name) = " +
         fmt::format("lower({})", QuoteText(table.schema.empty() ? "main" : table.schema));
}

std::string Names(const TableName& table, std::string_view column = "table_name") {
  return fmt::format("{} AND lower({}) = lower({})", InSchema(table), column,
                     QuoteText(table.name));
}

void AddKeys(SqlSession& session, TargetTable& table) {
  std::optional<std::string> last;
  for (const auto& row : session.QueryText(
           "SELECT constraint_index, constraint_type, unnest(constraint_column_names) FROM "
           "duckdb_constraints() WHERE constraint_type IN ('PRIMARY KEY', 'UNIQUE') AND " +
           Names(table.name))) {
    const bool is_unique = row[1] == "UNIQUE";
    if (std::exchange(last, row[0]) != row[0] && is_unique) table.unique_keys.emplace_back();
    (is_unique ? table.unique_keys.back() : table.primary_key).push_back(*row[2]);
  }
  // An index lists its expressions as [a, '"b c"'].
  last.reset();
  for (const auto& row : session.QueryText(
           "SELECT index_name, unnest(TRY_CAST(expressions AS VARCHAR[])) FROM duckdb_indexes() "
           "WHERE is_unique AND " +
           Names(table.name))) {
    if (std::exchange(last, row[0]) != row[0]) table.unique_keys.emplace_back();
    table.unique_keys.back().push_back(Unquote(row[1].value_or("")));
  }
}

}  // namespace

std::string QuoteTable(const TableName& table) {
  return fmt::format("tarn_target.{}.{}", QuoteName(table.schema.empty() ? "main" : table.schema),
                     QuoteName(table.name));
}

std::optional<TargetTable> DescribeTable(SqlSession& session, const TableName& name) {
  if (!session.QueryText("FROM duckdb_views() WHERE " + Names(name, "view_name")).empty())
    throw NotATable(name.name, "view");
  TargetTable table;
  for (const auto& row : session.QueryText(
           "SELECT schema_name, table_name, column_name, data_type, is_nullable, column_default "
           "FROM duckdb_columns() WHERE " +
           Names(name) + " ORDER BY column_index")) {
    table.name = {.schema = *row[0], .name = *row[1]};
    // The catalog shows what generates a column as its default.
    const bool computed =
        row[5] && session
                      .PlanningError(fmt::format("INSERT INTO {} ({}) VALUES (NULL)",
                                                 QuoteTable(table.name), QuoteName(*row[2])))
                      .ends_with("generated column");
    table.columns.push_back({.name = *row[2],
                             .declared = *row[3],
                             .not_null = row[4] == "false",
                             .has_default = row[5].has_value(),
                             .computed = computed});
  }
  if (table.columns.empty()) return std::nullopt;
  AddKeys(session, table);
  return table;
}

std::vector<TableName> DescendantsOf(SqlSession& session, const TableName& table) {
  // A foreign key stays within its schema, and only one to the table itself can make a cycle.
  std::vector<TableName> descendants;
  for (const auto& row : session.QueryText(fmt::format(
           "WITH RECURSIVE below(name, depth) AS (SELECT {}, 0 UNION SELECT table_name, depth + 1 "
           "FROM below JOIN duckdb_constraints() ON lower(referenced_table) = lower(name) "
           "WHERE table_name <> name AND {}) "
           "SELECT name FROM below WHERE depth > 0 GROUP BY name ORDER BY max(depth)",
           QuoteText(table.name), InSchema(table))))
    descendants.push_back({.schema = table.schema, .name = *row[0]});
  return descendants;
}

std::vector<std::string> DependentsOf(SqlSession& session, const TableName& table) {
  std::vector<std::string> dependents;
  for (const TableName& child : DescendantsOf(session, table))
    dependents.push_back(fmt::format("a foreign key of '{}'", child.name));
  for (const auto& row : session.QueryText(fmt::format(
           "SELECT view_name FROM duckdb_views() WHERE database_name = current_database() AND "
           "EXISTS (FROM json_tree(json_serialize_sql(regexp_extract(sql, "
           "'(?s)^(?:\"[^\"]*\"|[^\"])*? AS (.*)', 1))) WHERE key = 'table_name' AND "
           "lower(value ->> '$') = lower({}))",
           QuoteText(table.name))))
    dependents.push_back(fmt::format("the view '{}'", *row[0]));
  return dependents;
}

std::string DefinitionOf(SqlSession& session, const TableName& table) {
  return *session.QueryText("SELECT sql FROM duckdb_tables() WHERE " + Names(table)).at(0).at(0);
}

TextRows IndexesOf(SqlSession& session, const TableName& table) {
  return session.QueryText("SELECT index_name, sql FROM duckdb_indexes() WHERE " + Names(table));
}

std::optional<std::string> SequenceOf(SqlSession& session, const TableName& table,
                                      const std::string& column) {
  const TextRows found = session.QueryText(
      fmt::format("SELECT column_default FROM duckdb_columns() WHERE {} AND column_name = {} AND "
                  "column_default LIKE 'nextval(%'",
                  Names(table), QuoteText(column)));
  if (found.empty()) return std::nullopt;
  const std::vector<Token> call = Tokenize(*found[0][0]);
  return call.size() == 4 ? std::optional(call[2].Value()) : std::nullopt;
}

}  // namespace tarn::duckdb
