#include "connectors/sqlite/relation.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "base/text.h"
#include "connectors/column_choice.h"
#include "connectors/names_of.h"
#include "connectors/source_query.h"

namespace tarn::sqlite {
namespace {

using Columns = std::vector<RelationColumn>;

// Values of "hidden" in PRAGMA table_xinfo.
constexpr int64_t kHiddenInVirtualTable = 1;
constexpr int64_t kComputedOnReading = 2;

SqliteStatement Pragma(const SqliteConnection& db, std::string_view pragma, std::string_view name) {
  return db.Prepare(fmt::format("PRAGMA main.{}({})", pragma, QuoteText(name)));
}

const RelationColumn* FindColumn(const Columns& columns, std::string_view name) {
  const auto found = std::ranges::find_if(
      columns, [&](const RelationColumn& column) { return EqualsIgnoringCase(column.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

Columns PickColumns(const Columns& all, const ReadRequest& request, std::string_view label) {
  Columns picked;
  for (const size_t index : PickedColumns(NamesOf(all), request, label))
    picked.push_back(all[index]);
  return picked;
}

std::optional<std::string> PrimaryKeyIndex(const SqliteConnection& db, const std::string& table) {
  for (SqliteStatement index = Pragma(db, "index_list", table); index.Next();) {
    if (index.Text(3) == "pk") return index.Text(1);
  }
  return std::nullopt;
}

bool AutoIncrements(const SqliteConnection& db, const std::string& table, const std::string& key) {
  int increments = 0;
  if (sqlite3_table_column_metadata(db.handle(), "main", table.c_str(), key.c_str(), nullptr,
                                    nullptr, nullptr, nullptr, &increments) != SQLITE_OK) {
    db.Fail();
  }
  return increments != 0;
}

// Returns all the columns of `table`, and fills in the relation's key.
Columns ReadColumns(const SqliteConnection& db, const std::string& table, Relation& relation) {
  SqliteStatement listed = Pragma(db, "table_list", table);
  listed.Next();
  relation.has_rowid = relation.root_page != 0 && listed.Integer(4) == 0;
  const bool strict = listed.Integer(5) != 0;

  Columns columns;
  std::map<int64_t, size_t> key;
  size_t fields = 0;
  for (SqliteStatement info = Pragma(db, "table_xinfo", table); info.Next();) {
    if (info.Integer(6) == kHiddenInVirtualTable) continue;
    if (info.Integer(5) > 0) key[info.Integer(5)] = columns.size();
    RelationColumn column{
        .name = info.Text(1), .declared = info.Text(2), .default_sql = info.TextOrNull(4)};
    const bool any = strict && EqualsIgnoringCase(column.declared, "ANY");
    column.affinity = any ? Affinity::kNone : AffinityOf(column.declared);
    if (info.Integer(6) != kComputedOnReading) column.field = fields++;
    columns.push_back(std::move(column));
  }
  for (const auto& [rank, column] : key) relation.key.columns.push_back(columns[column].name);
  if (relation.root_page == 0 || key.empty()) return columns;

  const std::optional<std::string> index = PrimaryKeyIndex(db, table);
  if (!index) {
    // The only key that needs no index is the rowid under another name.
    RelationColumn& alias = columns[key.begin()->second];
    alias.is_rowid = true;
    relation.key.reusable = !AutoIncrements(db, table, alias.name);
  } else if (!relation.has_rowid) {
    // The table is that index.
    for (SqliteStatement info = Pragma(db, "index_xinfo", *index); info.Next();) {
      columns.at(info.Integer(1)).field = info.Integer(0);
    }
  }
  return columns;
}

// Columns may hide every name of the rowid.
std::optional<std::string> RowidName(const Columns& columns) {
  for (const RelationColumn& column : columns) {
    if (column.is_rowid) return QuoteName(column.name);
  }
  for (const char* name : {"rowid", "_rowid_", "oid"}) {
    if (FindColumn(columns, name) == nullptr) return name;
  }
  return std::nullopt;
}

Relation DescribeTable(const Snapshot& snapshot, const ReadRequest& request) {
  const SqliteConnection& db = snapshot.db();
  SqliteStatement entry = db.Query(
      "SELECT name, rootpage, sql FROM sqlite_schema"
      " WHERE type IN ('table', 'view') AND name = ? COLLATE NOCASE",
      request.table);
  if (!entry.Next()) {
    const std::vector<std::string> names = NamesOf(ListRelations(snapshot));
    throw Error(ErrorKind::kSource,
                fmt::format("'{}' has no table '{}'", snapshot.path(), request.table))
        .WithHint(names.empty() ? "it has no tables at all; check that it is the right file"
                                : SuggestName(request.table, names, "tables"));
  }
  const std::string table = entry.Text(0);
  Relation relation{.label = fmt::format("'{}'", table),
                    .definition = entry.Text(2),
                    .root_page = static_cast<PageNumber>(entry.Integer(1))};
  const Columns all = ReadColumns(db, table, relation);
  relation.columns = PickColumns(all, request, relation.label);

  std::vector<std::string> results;
  for (RelationColumn& column : relation.columns) {
    column.result_index = results.size();
    if (column.is_rowid) relation.rowid_index = results.size();
    results.push_back(QuoteName(column.name));
  }
  const std::optional<std::string> rowid = relation.has_rowid ? RowidName(all) : std::nullopt;
  const bool room = std::ssize(results) < sqlite3_limit(db.handle(), SQLITE_LIMIT_COLUMN, -1);
  if (rowid && room && !relation.rowid_index) {
    relation.rowid_index = results.size();
    results.push_back(*rowid);
  }
  // An index may be stale, or need a collation that only the database's own program has.
  relation.select = fmt::format("SELECT {} FROM main.{}{}", Join(results, ", "), QuoteName(table),
                                relation.root_page != 0 ? kNotIndexed : "");
  return relation;
}

SqliteStatement PrepareQuery(const SqliteConnection& db, const std::string& query) {
  SqliteStatement statement = db.Prepare(query);
  sqlite3_stmt* const handle = statement.handle();
  if (handle == nullptr || sqlite3_column_count(handle) == 0 ||
      sqlite3_stmt_readonly(handle) == 0 ||
      db.Prepare(query.c_str() + std::strlen(sqlite3_sql(handle))).handle() != nullptr) {
    throw Error(ErrorKind::kUsage, "the query must be one statement that only reads")
        .WithHint("give --query a single SELECT");
  }
  if (sqlite3_bind_parameter_count(handle) != 0) {
    throw QueryHasParameter();
  }
  return statement;
}

Relation DescribeQuery(const Snapshot& snapshot, const ReadRequest& request) {
  const SqliteStatement statement = PrepareQuery(snapshot.db(), request.query);
  Columns all;
  for (int i = 0; i < sqlite3_column_count(statement.handle()); ++i) {
    const std::string name = sqlite3_column_name(statement.handle(), i);
    if (const RelationColumn* twin = FindColumn(all, name)) {
      throw Error(
          ErrorKind::kUsage,
          fmt::format("the query's columns '{}' and '{}' have the same name", twin->name, name))
          .WithHint("rename one with AS; names in a lake ignore case");
    }
    const char* const declared = sqlite3_column_decltype(statement.handle(), i);
    all.push_back({.name = name,
                   .declared = declared != nullptr ? declared : "",
                   .result_index = all.size()});
  }
  Relation relation{.label = "the query", .definition = request.query, .select = request.query};
  relation.columns = PickColumns(all, request, relation.label);
  return relation;
}

}  // namespace

Affinity AffinityOf(std::string_view declared) {
  const std::string name = Lowercase(declared);
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  if (has("int")) return Affinity::kInteger;
  if (has("char") || has("clob") || has("text")) return Affinity::kText;
  if (has("blob") || name.empty()) return Affinity::kNone;
  return has("real") || has("floa") || has("doub") ? Affinity::kReal : Affinity::kNumeric;
}

bool Relation::IsStored() const {
  const auto has_field = [](const RelationColumn& column) { return column.field.has_value(); };
  return root_page != 0 && std::ranges::all_of(columns, has_field);
}

Relation Relation::Describe(const Snapshot& snapshot, const ReadRequest& request) {
  return request.query.empty() ? DescribeTable(snapshot, request)
                               : DescribeQuery(snapshot, request);
}

std::vector<SourceTable> ListRelations(const Snapshot& snapshot) {
  std::vector<SourceTable> tables;
  for (SqliteStatement list = snapshot.db().Prepare("PRAGMA main.table_list"); list.Next();) {
    if (MatchesWildcard("sqlite_*", list.Text(1))) continue;
    const std::string type = list.Text(2);
    SourceTable& table = tables.emplace_back(SourceTable{.name = list.Text(1)});
    if (type != "table") table.skipped_as = type == "view" ? "a view" : "a " + type + " table";
  }
  std::ranges::sort(tables, {}, &SourceTable::name);
  return tables;
}

}  // namespace tarn::sqlite
