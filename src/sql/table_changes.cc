#include "sql/table_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "base/text.h"
#include "sql/table_scan.h"

namespace tarn {
namespace {

// A table at one of the two snapshots. It has no files and no columns where it did not exist.
struct Side {
  Side(const Catalog& catalog, const std::optional<TableVersion>& table) {
    if (!table) return;
    layout = catalog.Layout(*table);
    files = catalog.Files(*table);
  }

  std::set<std::string> Paths() const {
    std::set<std::string> paths;
    for (const DataFile& file : files) paths.insert(file.path);
    return paths;
  }

  TableLayout layout;
  std::vector<DataFile> files;
};

// The columns that tell a row from the others: the key, within its shard. Empty without a key.
std::vector<size_t> IdentityColumns(SqlSession& session, const TableVersion& table,
                                    const TableLayout& layout) {
  std::vector<size_t> columns;
  for (const char* list : {"key", "constants"}) {
    for (const auto& name : session.QueryText(
             fmt::format("SELECT unnest(json_extract_string({}, '$.{}[*]'))",
                         QuoteText(table.checkpoint.empty() ? "{}" : table.checkpoint), list))) {
      const std::optional<size_t> column = layout.Find(name[0].value_or(""));
      if (!column) return {};
      columns.push_back(*column);
    }
    if (columns.empty()) break;
  }
  return columns;
}

// The rows of one side, with a weight each, as columns c0, c1... of the types in `shown`.
std::string WeightedRows(const std::string& scan, const TableLayout& layout,
                         const TableLayout& shown, int weight) {
  std::string items;
  for (size_t i = 0; i < shown.columns.size(); ++i) {
    const Column& column = shown.columns[i];
    items += fmt::format("CAST({} AS {}) AS c{}, ",
                         layout.Find(column.name) ? QuoteName(column.name) : "NULL",
                         column.type.SqlName(), i);
  }
  return fmt::format("SELECT {}{} AS weight FROM ({})", items, weight, scan);
}

// The later columns. One whose type changed is compared in a type that holds both exactly.
TableLayout ShownColumns(const TableLayout& before, const TableLayout& after) {
  TableLayout shown = after.columns.empty() ? before : after;
  for (Column& column : shown.columns) {
    const std::optional<size_t> earlier = before.Find(column.name);
    if (!earlier) continue;
    const DataType& old = before.columns[*earlier].type;
    const bool widened = old.IsInteger() ? (column.type.IsInteger() && column.type.id > old.id &&
                                            column.type.id <= TypeId::kInt64) ||
                                               column.type.id == TypeId::kDouble
                                         : old.id == TypeId::kDate && column.type.IsTimestamp();
    if (old != column.type && !widened) column.type = {TypeId::kText};
  }
  return shown;
}

}  // namespace

std::string ChangesSql(SqlSession& session, const Catalog& catalog, std::string_view table,
                       int64_t since, int64_t until) {
  const std::optional<TableVersion> earlier = catalog.FindTable(table, since);
  const std::optional<TableVersion> later = catalog.FindTable(table, until);
  const TableVersion version = later ? *later : earlier ? *earlier : catalog.Table(table, until);
  if (version.is_plain_view()) {
    throw Error(ErrorKind::kLake,
                fmt::format("'{}' is a plain view, which holds no rows", version.name))
        .WithHint("ask for the changes of its tables, or make it materialized");
  }
  Side before(catalog, earlier);
  Side after(catalog, later);
  const std::set<std::string> old_paths = before.Paths();
  const std::set<std::string> new_paths = after.Paths();
  std::erase_if(before.files, [&](const DataFile& file) { return new_paths.contains(file.path); });
  std::erase_if(after.files, [&](const DataFile& file) { return old_paths.contains(file.path); });

  const TableLayout shown = ShownColumns(before.layout, after.layout);
  const auto rows = [&](const Side& side, int weight) {
    const TableLayout& layout = side.files.empty() ? shown : side.layout;
    return WeightedRows(
        ScanSql(session, catalog.paths().Data(version.name), layout, side.files, false), layout,
        shown, weight);
  };
  std::vector<std::string> columns;
  std::vector<std::string> named;
  for (const Column& column : shown.columns) {
    columns.push_back(fmt::format("c{}", columns.size()));
    named.push_back(fmt::format("{} AS {}", columns.back(), QuoteName(column.name)));
  }
  std::vector<std::string> identity;
  for (const size_t column : IdentityColumns(session, version, shown)) {
    identity.push_back(columns[column]);
  }
  // A key with a NULL in it need not be unique, so it identifies nothing.
  const std::string paired =
      identity.empty()
          ? "false"
          : fmt::format("{} IS NOT NULL AND min(net) OVER same < 0 AND max(net) OVER same > 0",
                        Join(identity, " IS NOT NULL AND "));
  const std::string order = Join(identity.empty() ? columns : identity, ", ");
  std::string label = "_change";
  while (shown.Find(label)) label.insert(0, "_");
  return fmt::format(
      "SELECT CASE WHEN paired THEN 'update' WHEN net > 0 THEN 'insert' ELSE 'delete' END AS {}, "
      "{} "
      "FROM (SELECT *, {} AS paired, unnest(range(abs(net))) "
      "      FROM (SELECT {}, sum(weight)::BIGINT AS net FROM ({} UNION ALL {}) "
      "            GROUP BY ALL HAVING net <> 0) "
      "      WINDOW same AS (PARTITION BY {})) AS changes "
      "WHERE changes.net > 0 OR NOT changes.paired ORDER BY {}",
      label, Join(named, ", "), paired, Join(columns, ", "), rows(before, -1), rows(after, 1),
      order, "changes." + Join(identity.empty() ? columns : identity, ", changes."));
}

}  // namespace tarn
