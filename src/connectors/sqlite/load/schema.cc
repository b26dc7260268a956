#include "connectors/sqlite/load/schema.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/target_sql.h"
#include "sql/tokens.h"

namespace tarn::sqlite {
namespace {

struct UniqueIndex {
  std::vector<std::string> columns;
  std::vector<std::string> terms;
};

// Those on plain columns and all rows.
std::vector<UniqueIndex> UniqueIndexes(const SqliteConnection& database, const std::string& table) {
  std::vector<UniqueIndex> indexes;
  SqliteStatement list = database.Query(
      "SELECT name FROM pragma_index_list(?) AS i WHERE \"unique\" AND NOT partial AND NOT EXISTS "
      "(SELECT 1 FROM pragma_index_info(i.name) WHERE cid < 0)",
      table);
  while (list.Next()) {
    UniqueIndex& index = indexes.emplace_back();
    SqliteStatement parts =
        database.Query("SELECT name, coll FROM pragma_index_xinfo(?) WHERE key", list.Text(0));
    while (parts.Next()) {
      index.columns.push_back(parts.Text(0));
      index.terms.push_back(QuoteName(parts.Text(0)) + " COLLATE " + QuoteName(parts.Text(1)));
    }
  }
  return indexes;
}

std::vector<std::string> FirstColumn(SqliteStatement statement) {
  std::vector<std::string> values;
  while (statement.Next()) values.push_back(statement.Text(0));
  return values;
}

// libsqlite tells an authorizer of every table that a statement would read.
bool ViewReads(const SqliteConnection& database, const std::string& view,
               const std::string& table) {
  std::pair<const std::string&, bool> search(table, false);
  const auto watch = [](void* data, int action, const char* name, const char*, const char*,
                        const char*) noexcept {
    auto& [wanted, found] = *static_cast<decltype(search)*>(data);
    found = found || (action == SQLITE_READ && EqualsIgnoringCase(name, wanted));
    return SQLITE_OK;
  };
  sqlite3_set_authorizer(database.handle(), watch, &search);
  const std::string select = "EXPLAIN SELECT * FROM main." + QuoteName(view);
  sqlite3_exec(database.handle(), select.c_str(), nullptr, nullptr, nullptr);
  sqlite3_set_authorizer(database.handle(), nullptr, nullptr);
  return search.second;
}

}  // namespace

std::optional<TargetTable> DescribeTable(const SqliteConnection& database,
                                         const std::string& name) {
  SqliteStatement found = database.Query(
      "SELECT name, type FROM pragma_table_list WHERE schema = 'main' AND name = ? COLLATE NOCASE",
      name);
  if (!found.Next()) return std::nullopt;
  TargetTable table = {.name = {.name = found.Text(0)}};
  if (found.Text(1) == "view") throw NotATable(table.name.name, "view");
  if (found.Text(1) == "shadow") throw NotATable(table.name.name, "part of a virtual table");

  table.primary_key = FirstColumn(database.Query(
      "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", table.name.name));
  SqliteStatement columns = database.Query(
      "SELECT name, type, \"notnull\", dflt_value NOTNULL, hidden, pk FROM pragma_table_xinfo(?)",
      table.name.name);
  while (columns.Next()) {
    // The rowid takes a new number in place of NULL.
    const bool is_rowid = columns.Integer(5) != 0 && table.primary_key.size() == 1 &&
                          EqualsIgnoringCase(columns.Text(1), "INTEGER");
    table.columns.push_back({.name = columns.Text(0),
                             .declared = columns.Text(1),
                             .not_null = columns.Integer(2) != 0 || is_rowid,
                             .has_default = columns.Integer(3) != 0 || is_rowid,
                             .computed = columns.Integer(4) != 0});
  }
  for (UniqueIndex& index : UniqueIndexes(database, table.name.name)) {
    if (index.columns != table.primary_key) table.unique_keys.push_back(std::move(index.columns));
  }
  return table;
}

std::vector<SchemaEntry> EntriesOf(const SqliteConnection& database, const std::string& table,
                                   std::string_view type) {
  std::vector<SchemaEntry> entries;
  SqliteStatement rows = database.Query(
      "SELECT name, sql FROM main.sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND type = ? "
      "AND sql NOTNULL",
      table, type);
  while (rows.Next())
    entries.push_back({.name = rows.Text(0), .sql = InStandardQuotes(rows.Text(1))});
  return entries;
}

std::vector<std::string> ChildrenOf(const SqliteConnection& database, const std::string& table) {
  return FirstColumn(database.Query(
      "SELECT DISTINCT t.name FROM main.sqlite_schema AS t, pragma_foreign_key_list(t.name) AS k "
      "WHERE t.type = 'table' AND k.\"table\" = ? COLLATE NOCASE",
      table));
}

std::vector<std::string> DependentsOf(const SqliteConnection& database, const std::string& table) {
  std::vector<std::string> dependents;
  for (const std::string& child : ChildrenOf(database, table)) {
    if (child != table) dependents.push_back(fmt::format("a foreign key of '{}'", child));
  }
  SqliteStatement others = database.Query(
      "SELECT type, name, sql FROM main.sqlite_schema WHERE type IN ('view', 'trigger')");
  while (others.Next()) {
    const std::string sql = InStandardQuotes(others.Text(2));
    const auto names_it = [&](const Token& word) {
      return EqualsIgnoringCase(word.Value(), table);
    };
    if (others.Text(0) == "view" ? ViewReads(database, others.Text(1), table)
                                 : std::ranges::any_of(Tokenize(sql), names_it))
      dependents.push_back(fmt::format("the {} '{}'", others.Text(0), others.Text(1)));
  }
  return dependents;
}

bool ResolvesConflicts(const SqliteConnection& database, const std::string& table) {
  return std::ranges::any_of(EntriesOf(database, table, "table"), [](const SchemaEntry& entry) {
    return std::ranges::any_of(Tokenize(entry.sql),
                               [](const Token& word) { return word.Is("conflict"); });
  });
}

std::vector<std::string> KeyTerms(const SqliteConnection& database, const LoadPlan& plan) {
  const std::vector<std::string> key = KeyNames(plan);
  for (const UniqueIndex& index : UniqueIndexes(database, plan.table.name.name)) {
    if (std::ranges::is_permutation(index.columns, key)) return index.terms;
  }
  return {ColumnLists(plan).Key()};  // The rowid.
}

}  // namespace tarn::sqlite
