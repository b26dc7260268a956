#include "connectors/mysql/load/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "connectors/mysql/load/privileges.h"
#include "connectors/target_sql.h"

namespace tarn::mysql {
namespace {

using Row = Connection::TextRow;

// A condition on information_schema. MariaDB ignores case in it unless it can look the table up.
std::string Names(Connection& connection, const TableName& table,
                  std::string_view schema_column = "table_schema",
                  std::string_view name_column = "table_name") {
  return fmt::format("{} = {} AND {} = {}", schema_column, connection.Quote(table.schema),
                     name_column, connection.Quote(table.name));
}

// MariaDB still writes int(11). A tinyint(1) stands for a boolean.
std::string WithoutDisplayWidth(std::string type) {
  const size_t open = type.find('(');
  if (open != std::string::npos && BaseTypeName(type).ends_with("int") && type != "tinyint(1)")
    type.erase(open, type.find(')') - open + 1);
  return type;
}

// Those on whole columns, by the name of their index.
std::map<std::string, std::vector<std::string>> UniqueKeys(Connection& connection,
                                                           const TableName& table) {
  std::map<std::string, std::vector<std::string>> keys;
  std::set<std::string> partial;
  for (const Row& row : connection.Query(
           "SELECT index_name, column_name, sub_part FROM information_schema.statistics WHERE "
           "non_unique = 0 AND " +
           Names(connection, table) + " ORDER BY seq_in_index")) {
    keys[*row[0]].push_back(row[1].value_or(""));
    if (!row[1] || row[2]) partial.insert(*row[0]);
  }
  for (const std::string& name : partial) keys.erase(name);
  return keys;
}

std::vector<ForeignKey> ForeignKeys(Connection& connection, const std::string& condition) {
  std::vector<ForeignKey> keys;
  for (const Row& row : connection.Query(
           "SELECT ordinal_position, constraint_name, table_schema, table_name, column_name, "
           "referenced_table_schema, referenced_table_name, referenced_column_name FROM "
           "information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL AND " +
           condition + " ORDER BY table_schema, table_name, constraint_name, ordinal_position")) {
    if (row[0] == "1" || keys.empty())
      keys.push_back({.name = *row[1], .child = {*row[2], *row[3]}, .parent = {*row[5], *row[6]}});
    keys.back().columns.emplace_back(*row[4], *row[7]);
  }
  return keys;
}

std::vector<std::string> FirstColumn(Connection& connection, const std::string& sql) {
  std::vector<std::string> values;
  for (const Row& row : connection.Query(sql)) values.push_back(row[0].value_or(""));
  return values;
}

std::vector<std::string> TriggersOf(Connection& connection, const TableName& table) {
  return FirstColumn(connection,
                     "SELECT trigger_name FROM information_schema.triggers WHERE " +
                         Names(connection, table, "event_object_schema", "event_object_table"));
}

}  // namespace

std::string QuoteTable(const TableName& table) {
  return Backquote(table.schema) + "." + Backquote(table.name);
}

std::optional<TargetTable> DescribeTable(Connection& connection, const TableName& name) {
  const std::vector<Row> listed =
      connection.Query("SHOW FULL TABLES FROM " + Backquote(name.schema));
  std::vector<std::string> names;
  for (const Row& row : listed) names.push_back(*row[0]);
  const std::optional<size_t> found = FindName(name.name, names);
  if (!found) return std::nullopt;
  if (const std::string kind = Lowercase(*listed[*found][1]);
      kind.ends_with("view") || kind == "sequence")
    throw NotATable(names[*found], kind);

  TargetTable table = {.name = {.schema = name.schema, .name = names[*found]}};
  for (const Row& row : connection.Query(
           "SELECT column_name, column_type, is_nullable, column_default, lower(extra) FROM "
           "information_schema.columns WHERE " +
           Names(connection, table.name) + " ORDER BY ordinal_position")) {
    const auto is = [&](const char* trait) {
      return row[4].value_or("").find(trait) != std::string::npos;
    };
    // MariaDB spells the lack of a default as SQL does.
    const bool has_default = row[3] && !(connection.is_mariadb() && row[3] == "NULL");
    table.columns.push_back({.name = *row[0],
                             .declared = WithoutDisplayWidth(*row[1]),
                             .not_null = row[2] == "NO" || is("auto_increment"),
                             .has_default = has_default || is("auto_increment"),
                             .computed = is("virtual generated") || is("stored generated")});
  }
  for (auto& [index, columns] : UniqueKeys(connection, table.name))
    (index == "PRIMARY" ? table.primary_key : table.unique_keys.emplace_back()) =
        std::move(columns);
  return table;
}

std::string IndexOfKey(Connection& connection, const LoadPlan& plan) {
  const std::vector<std::string> key = KeyNames(plan);
  for (const auto& [index, columns] : UniqueKeys(connection, plan.table.name)) {
    if (std::ranges::is_permutation(columns, key)) return index;
  }
  throw Error(ErrorKind::kSource, "the table's key changed as the load started")
      .WithHint("load again");
}

std::string ForeignKey::OrphanSql() const {
  std::vector<std::string> matches;
  std::string conditions;
  for (const auto& [own, referenced] : columns) {
    matches.push_back(fmt::format("c.{} = p.{}", Backquote(own), Backquote(referenced)));
    conditions += fmt::format("c.{} IS NOT NULL AND ", Backquote(own));
  }
  return fmt::format(
      "SELECT 1 FROM {} AS c LEFT JOIN {} AS p ON {} WHERE {}p.{} IS NULL LIMIT 1 LOCK IN SHARE "
      "MODE",
      QuoteTable(child), QuoteTable(parent), Join(matches, " AND "), conditions,
      Backquote(columns[0].second));
}

TableTies TableTies::Of(Connection& connection, const TableName& table) {
  const std::string names = Names(connection, table);
  TableTies ties = {
      .own_keys = ForeignKeys(connection, names),
      .child_keys = ForeignKeys(connection, Names(connection, table, "referenced_table_schema",
                                                  "referenced_table_name"))};
  for (const Row& row :
       connection.Query("SELECT engine, transactions FROM information_schema.tables JOIN "
                        "information_schema.engines USING (engine) WHERE " +
                        names)) {
    ties.engine = *row[0];
    ties.transactional = row[1] == "YES";
    ties.stores_rows = ties.engine == "InnoDB" || ties.engine == "MyISAM" || ties.engine == "Aria";
  }
  ties.triggers = TriggersOf(connection, table);
  if (!ties.own_keys.empty() || !ties.child_keys.empty() || !ties.triggers.empty() ||
      !MaySwap(connection, table.schema))
    return ties;

  for (const Row& row : connection.Query(
           "SELECT column_name FROM information_schema.columns WHERE extra LIKE '%auto_increment%' "
           "AND " +
           names))
    ties.auto_increment_column = *row[0];
  ties.definition = DefinitionOf(connection, table);
  const auto states = [&](const char* words) {
    return ties.definition.find(words) != std::string::npos;
  };
  // CREATE TABLE LIKE renames MySQL's checks, and copies no history and no place on disk.
  ties.can_be_twinned = ties.stores_rows &&
                        (connection.is_mariadb() || !states("\n  CONSTRAINT ")) &&
                        !states("SYSTEM VERSIONING") && !states(" DIRECTORY");
  return ties;
}

std::vector<std::string> IndexedColumns(Connection& connection, const TableName& table) {
  return FirstColumn(connection, "SELECT column_name FROM information_schema.statistics WHERE " +
                                     Names(connection, table));
}

std::string DefinitionOf(Connection& connection, const TableName& table) {
  return *connection.Query("SHOW CREATE TABLE " + QuoteTable(table)).at(0).at(1);
}

std::string_view CounterIn(std::string_view definition) {
  const size_t at = definition.find(" AUTO_INCREMENT=", definition.find("\n) "));
  return at == std::string_view::npos ? ""
                                      : definition.substr(at, definition.find(' ', at + 1) - at);
}

std::string OutlineOf(Connection& connection, const TableName& table) {
  std::string outline = DefinitionOf(connection, table);
  if (const std::string_view counter = CounterIn(outline); !counter.empty())
    outline.erase(counter.data() - outline.data(), counter.size());
  return outline + Join(TriggersOf(connection, table), ",");
}

std::vector<std::string> DependentsOf(Connection& connection, const TableName& table,
                                      const TableTies& ties) {
  std::vector<std::string> dependents;
  // A twin's key to the table itself would follow the old table.
  for (const ForeignKey& key : ties.child_keys)
    dependents.push_back(fmt::format("the foreign key '{}' of '{}'", key.name, key.child.name));
  for (const std::string& name : ties.triggers)
    dependents.push_back(fmt::format("the trigger '{}'", name));
  // A stored definition names each table in full.
  for (const Row& row : connection.Query(fmt::format(
           "SELECT table_name FROM information_schema.views WHERE locate({}, CAST(view_definition "
           "AS BINARY)) > 0",
           connection.Quote(QuoteTable(table)))))
    dependents.push_back(fmt::format("the view '{}'", *row[0]));
  return dependents;
}

}  // namespace tarn::mysql
