#include "connectors/mysql/relation.h"

#include <fmt/format.h>
#include <mariadb/mysqld_error.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "connectors/column_choice.h"
#include "connectors/mysql/failures.h"
#include "connectors/mysql/load/script.h"
#include "connectors/names_of.h"
#include "connectors/source_query.h"

namespace tarn::mysql {
namespace {

using Columns = std::vector<ServerColumn>;

// Good only under the present sql_mode, which decides what a backslash means.
std::string IsTable(const Connection& connection, const std::string& table) {
  return fmt::format("TABLE_SCHEMA = DATABASE() AND TABLE_NAME = {}", connection.Quote(table));
}

Error NoSuchTable(Connection& connection, const std::string& table) {
  const std::vector<std::string> names = NamesOf(ListRelations(connection));
  return Error(ErrorKind::kSource,
               fmt::format("the database has no table '{}' that this user may read", table))
      .WithHint((names.empty() ? "" : SuggestName(table, names, "tables") + "; ") +
                "if it exists, have an administrator GRANT SELECT on it");
}

Columns DescribeColumns(Connection& connection, const std::string& from,
                        std::span<const std::string> names) {
  std::vector<std::string> quoted;
  for (const std::string& name : names) quoted.push_back(Backquote(name));
  Columns columns;
  std::vector<std::string> charsets;
  for (Field& field :
       connection.Describe(fmt::format("SELECT {} FROM {}", Join(quoted, ", "), from))) {
    const bool is_text = field.wire == Wire::kBytes && !field.binary && field.extension.empty();
    charsets.push_back(is_text ? fmt::format("CHARSET(MAX({}))", quoted.at(columns.size()))
                               : "NULL");
    field.name = names[columns.size()];
    columns.push_back({.field = std::move(field)});
  }
  const Connection::TextRow row =
      connection
          .Query(fmt::format("SELECT {}, COUNT(*) FROM {} WHERE FALSE", Join(charsets, ", "), from))
          .at(0);
  for (size_t i = 0; i < columns.size(); ++i) columns[i].charset = row.at(i).value_or("");
  return columns;
}

void PlanColumns(const Columns& picked, const ReadRequest& request, Relation& relation) {
  for (const ServerColumn& column : picked) {
    relation.columns.push_back(PlanColumn(column, request));
    relation.fetches.push_back(relation.columns.back().fetch);
  }
}

std::vector<std::string> PickNames(std::span<const std::string> all, const ReadRequest& request,
                                   const std::string& label) {
  std::vector<std::string> names;
  for (const size_t index : PickedColumns(all, request, label)) names.push_back(all[index]);
  return names;
}

Relation DescribeQuery(Connection& connection, const ReadRequest& request) {
  // As a derived table it can only be a single statement that reads.
  Relation relation = {.label = "the query", .from = AsSubquery(request.query) + " AS q"};
  const auto all = NamesOf(connection.Describe("SELECT * FROM " + relation.from));
  PlanColumns(DescribeColumns(connection, relation.from, PickNames(all, request, relation.label)),
              request, relation);
  return relation;
}

struct Index {
  std::string name;
  std::vector<KeyPart> parts;
  bool nullable = false;
  bool sorts_whole_values = true;
};

// The primary key, or else the unique index that the server would take for one.
std::optional<Index> FindKey(Connection& connection, const std::string& table) {
  std::vector<Index> indexes;
  for (const Connection::TextRow& row : connection.Query(
           fmt::format("SELECT INDEX_NAME, COLUMN_NAME, COLLATION, NULLABLE, SUB_PART, INDEX_TYPE"
                       " FROM information_schema.STATISTICS WHERE {} AND NON_UNIQUE = 0"
                       " ORDER BY INDEX_NAME <> 'PRIMARY', INDEX_NAME, SEQ_IN_INDEX",
                       IsTable(connection, table)))) {
    if (indexes.empty() || indexes.back().name != row[0]) indexes.push_back({.name = *row[0]});
    Index& index = indexes.back();
    index.parts.push_back({.name = row[1].value_or(""), .descending = row[2] == "D"});
    index.nullable |= !row[1] || row[3] == "YES";
    index.sorts_whole_values &= !row[4] && row[5] == "BTREE";
  }
  const auto found = std::ranges::find(indexes, false, &Index::nullable);
  return found == indexes.end() ? std::nullopt : std::optional(std::move(*found));
}

// An index serves no range of an ENUM or of bits, and no literal is sure to equal a float.
bool HasRanges(const ServerColumn& column) {
  const Wire wire = column.field.wire;
  return !column.field.listed && wire != Wire::kBits && wire != Wire::kFloat &&
         wire != Wire::kDouble;
}

void AdoptKey(Connection& connection, Index index, Relation& relation) {
  const std::string from = fmt::format("{} FORCE INDEX ({})", relation.from, Backquote(index.name));
  Columns columns;
  try {
    columns = DescribeColumns(connection, from, NamesOf(index.parts));
  } catch (const StatementError& error) {
    // The user may not read the key, or the index is hidden from the optimizer.
    if (error.code() != ER_COLUMNACCESS_DENIED_ERROR && error.code() != ER_KEY_DOES_NOT_EXISTS)
      throw;
    return;
  }
  if (!std::ranges::all_of(columns, HasRanges)) return;
  for (size_t i = 0; i < columns.size(); ++i) {
    const Field& field = columns[i].field;
    Fetch fetch = ExactFetch(columns[i]);
    KeyPart& part = index.parts[i];
    part.fetch =
        std::ranges::find(relation.fetches, fetch.sql, &Fetch::sql) - relation.fetches.begin();
    part.is_integer = field.wire == Wire::kInteger && !field.zero_filled;
    if (field.wire == Wire::kBytes)
      part.charset = field.binary              ? "binary"
                     : field.extension.empty() ? columns[i].charset
                                               : "utf8mb4";
    if (part.fetch == relation.fetches.size()) relation.fetches.push_back(std::move(fetch));
  }
  relation.from = from;
  relation.key = std::move(index.parts);
}

Relation DescribeTable(Connection& connection, const ReadRequest& request) {
  try {
    HoldDefinition(connection, request.table);
  } catch (const StatementError& error) {
    if (error.code() != ER_NO_SUCH_TABLE && error.code() != ER_TABLEACCESS_DENIED_ERROR) throw;
    throw NoSuchTable(connection, request.table);
  }
  const std::vector<Connection::TextRow> facts = connection.Query(
      "SELECT ENGINE, TABLE_ROWS, DATA_LENGTH FROM information_schema.TABLES WHERE " +
      IsTable(connection, request.table));
  if (facts.empty()) throw NoSuchTable(connection, request.table);
  Relation relation = {.label = fmt::format("'{}'", request.table),
                       .from = Backquote(request.table),
                       .steady = facts[0][0] == "InnoDB",
                       .engine = facts[0][0].value_or(""),
                       .rows_estimate = std::stoll(facts[0][1].value_or("0")),
                       .bytes_estimate = std::stoll(facts[0][2].value_or("0"))};
  if (!relation.engine.empty()) connection.Execute(kSetTableMode);

  // The catalog has the invisible columns that * leaves out, but is silent on forbidden ones.
  if (request.columns.empty()) connection.Describe("SELECT * FROM " + relation.from);
  std::vector<std::string> names;
  std::vector<std::string> declared;
  for (const Connection::TextRow& row :
       connection.Query("SELECT COLUMN_NAME, COLUMN_TYPE FROM information_schema.COLUMNS WHERE " +
                        IsTable(connection, request.table) + " ORDER BY ORDINAL_POSITION")) {
    names.push_back(*row[0]);
    declared.push_back(*row[1]);
  }
  Columns picked =
      DescribeColumns(connection, relation.from, PickNames(names, request, relation.label));
  for (ServerColumn& column : picked) {
    column.declared = declared[std::ranges::find(names, column.field.name) - names.begin()];
    column.stored = !relation.engine.empty();
  }
  PlanColumns(picked, request, relation);

  if (std::optional<Index> key = FindKey(connection, request.table)) {
    relation.primary_key = NamesOf(key->parts);
    if (relation.steady && key->sorts_whole_values) AdoptKey(connection, std::move(*key), relation);
  }
  return relation;
}

}  // namespace

Relation Relation::Describe(Connection& connection, const ReadRequest& request) {
  connection.Execute("SET SESSION sql_mode = DEFAULT");
  return request.query.empty() ? DescribeTable(connection, request)
                               : DescribeQuery(connection, request);
}

std::string Relation::Select(std::span<const Fetch> results, const std::string& condition) const {
  std::vector<std::string> expressions;
  for (const Fetch& fetch : results) expressions.push_back(fetch.sql);
  std::vector<std::string> order;
  for (const KeyPart& part : key)
    order.push_back(Backquote(part.name) + (part.descending ? " DESC" : ""));
  return fmt::format("SELECT {} FROM {}{}{}{}{}", Join(expressions, ", "), from,
                     condition.empty() ? "" : " WHERE ", condition, key.empty() ? "" : " ORDER BY ",
                     Join(order, ", "));
}

void HoldDefinition(Connection& connection, const std::string& table) {
  connection.Execute(fmt::format("SELECT 1 FROM {} LIMIT 0", Backquote(table)));
}

std::vector<SourceTable> ListRelations(Connection& connection) {
  std::vector<SourceTable> tables;
  for (const Connection::TextRow& row : connection.Query("SHOW FULL TABLES")) {
    const bool is_table = row[1] == "BASE TABLE" || row[1] == "SYSTEM VERSIONED";
    tables.push_back({.name = *row[0], .skipped_as = is_table ? "" : "a " + Lowercase(*row[1])});
    if (LockOfAside(*row[0])) tables.back().skipped_as = "part of a load";
  }
  std::ranges::sort(tables, {}, &SourceTable::name);
  return tables;
}

}  // namespace tarn::mysql
