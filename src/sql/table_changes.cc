#include "sql/table_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "catalog/file_index.h"
#include "sql/row_selection.h"

namespace tarn {
namespace {

constexpr int64_t kFewRows = 1000;
constexpr int64_t kFewBytes = 4 << 20;

// A table at one of the two snapshots. It has no files and no columns where it did not exist.
struct Side {
  // It leaves out the files that the other side lists too.
  Side(const Catalog& catalog, const std::optional<TableVersion>& table,
       const std::optional<TableVersion>& other) {
    if (!table) return;
    layout = catalog.Layout(*table);
    const FileIndex index(catalog, *table);
    files = index.Files(other ? index.NotIn(*other) : index.All());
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

// Whether grouping the rows themselves would take far more memory than grouping their digests.
bool HasLargeRows(const RowSelection& rows, const TableLayout& layout) {
  constexpr size_t kManyColumns = 64;
  constexpr int64_t kManyBytes = 1024;
  return layout.columns.size() > kManyColumns || rows.bytes() > rows.rows() * kManyBytes;
}

// Each step of the query holds a vector of each column, on each thread.
void FitThreads(SqlSession& session, int64_t columns) {
  constexpr int64_t kColumnBytes = 250'000;
  const TextRows threads = session.QueryText(
      fmt::format("SELECT least(current_setting('threads'), greatest(1, "
                  "parse_formatted_bytes(current_setting('memory_limit')) // {}))::BIGINT",
                  columns * kColumnBytes));
  session.Execute("SET threads = " + *threads[0][0]);
}

// The distinct rows of `weighted` whose weights do not add up to 0, with that sum as `net`. By
// digest they are read twice, unless they `are_few` enough to hold.
std::string NetRows(const std::string& weighted, std::span<const std::string> columns,
                    bool by_digest, bool are_few) {
  if (!by_digest) {
    return fmt::format(
        "SELECT {}, sum(weight)::BIGINT AS net FROM ({}) GROUP BY ALL HAVING net <> 0",
        Join(columns, ", "), weighted);
  }
  return fmt::format(
      "WITH weighted AS {3} MATERIALIZED ({1}) "
      "SELECT {0}, net FROM weighted JOIN (SELECT max(place) AS place, sum(weight)::BIGINT AS net "
      "FROM weighted GROUP BY sha256(create_sort_key({2}, 'ASC NULLS LAST')) HAVING net <> 0) "
      "USING (place)",
      Join(columns, ", "), weighted, Join(columns, ", 'ASC NULLS LAST', "), are_few ? "" : "NOT");
}

// The rows of one side, as columns c0, c1... of the types in `shown`. Each has a weight, and a
// place that no other row of either side has.
std::string WeightedRows(const std::string& scan, const TableLayout& layout,
                         const TableLayout& shown, int weight) {
  std::string items;
  for (size_t i = 0; i < shown.columns.size(); ++i) {
    const Column& column = shown.columns[i];
    items += fmt::format("CAST({} AS {}) AS c{}, ",
                         layout.Find(column.name) ? QuoteName(column.name) : "NULL",
                         column.type.SqlName(), i);
  }
  return fmt::format(
      "SELECT {0}{1} AS weight, {1} * ((__tarn_file << 36) + __tarn_row + 1) AS place FROM ({2})",
      items, weight, scan);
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
  const Side before(catalog, earlier, later);
  const Side after(catalog, later, earlier);
  // A row that has kept its id has kept its values, so it need not be read.
  const auto missing_from = [&](const Side& side, const Side& other) {
    return RowSelection(side.files, side.layout == other.layout ? IdsOf(other.files) : IdSet(),
                        /*inside=*/false);
  };
  const RowSelection gone = missing_from(before, after);
  const RowSelection come = missing_from(after, before);

  const TableLayout shown = ShownColumns(before.layout, after.layout);
  const auto rows = [&](const RowSelection& some, const Side& side, int weight) {
    const TableLayout& layout = some.rows() == 0 ? shown : side.layout;
    return WeightedRows(some.Sql(session, catalog.paths().Data(version.name), layout, true), layout,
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
  const bool by_digest = HasLargeRows(gone, before.layout) || HasLargeRows(come, after.layout);
  if (by_digest) FitThreads(session, std::ssize(columns));
  const bool are_few =
      gone.rows() + come.rows() <= kFewRows && gone.bytes() + come.bytes() <= kFewBytes;
  const std::string net_rows = NetRows(
      rows(gone, before, -1) + " UNION ALL " + rows(come, after, 1), columns, by_digest, are_few);
  std::string label = "_change";
  while (shown.Find(label)) label.insert(0, "_");
  return fmt::format(
      "SELECT CASE WHEN paired THEN 'update' WHEN net > 0 THEN 'insert' ELSE 'delete' END AS {}, "
      "{} "
      "FROM (SELECT *, {} AS paired, unnest(range(abs(net))) "
      "      FROM ({}) "
      "      WINDOW same AS (PARTITION BY {})) AS changes "
      "WHERE changes.net > 0 OR NOT changes.paired ORDER BY {}",
      label, Join(named, ", "), paired, net_rows, order,
      "changes." + Join(identity.empty() ? columns : identity, ", changes."));
}

}  // namespace tarn
