#include <fmt/format.h>

#include <chrono>

#include "base/text.h"
#include "lake/table_lock.h"
#include "sql/table_scan.h"
#include "verify/file_check.h"
#include "view/bound_query.h"
#include "view/upkeep.h"

namespace tarn {
namespace {

constexpr int kSamplesPerSide = 5;

// Fills `differences` with the rows that only one side has, and `side`. Of those that are left once
// the equal ones are gone, two are paired if they differ only by rounding in their floats.
void FindDifferences(SqlSession& session, const TableLayout& layout, const std::string& fresh,
                     const std::string& stored) {
  const std::vector<std::string> names = NumberedNames(layout.columns.size());
  std::vector<std::string> exact = {"true"};
  std::vector<std::string> floats = {"true"};
  std::string near = "true";
  for (size_t i = 0; i < names.size(); ++i) {
    const bool is_float = layout.columns[i].type.IsFloat();
    (is_float ? floats : exact).push_back(names[i]);
    near += fmt::format(" AND (a.{0} IS NOT DISTINCT FROM b.{0}", names[i]);
    near +=
        !is_float
            ? ")"
            : fmt::format(" OR (isfinite(a.{0}) AND abs(a.{0} - b.{0}) <= {1} * abs(a.{0})))",
                          names[i], layout.columns[i].type.id == TypeId::kFloat ? "1e-5" : "1e-9");
  }
  const std::string list = Join(names, ", ");
  session.Execute(fmt::format(
      "CREATE TEMP TABLE net AS SELECT {0}, sum(weight)::BIGINT AS n, sum(greatest(weight, 0)) AS "
      "fresh FROM "
      "(SELECT *, 1 AS weight FROM ({1}) UNION ALL SELECT *, -1 FROM ({2})) GROUP BY ALL; "
      "CREATE TEMP TABLE unequal AS SELECT {0}, sign(n) AS side, "
      "row_number() OVER (PARTITION BY sign(n), {3} ORDER BY {4}) AS place "
      "FROM (SELECT *, unnest(range(abs(n))) FROM net WHERE n <> 0); "
      "CREATE TEMP TABLE differences AS SELECT {0}, side FROM unequal a ANTI JOIN unequal b "
      "ON a.side = -b.side AND a.place = b.place AND {5}",
      list, fresh, stored, Join(exact, ", "), Join(floats, ", "), near));
}

void AddSide(SqlSession& session, const TableLayout& layout, RowDifference::Side side,
             VerifyReport& report) {
  const bool is_fresh = side == RowDifference::Side::kSource;
  const TextRows rows = session.QueryText(fmt::format(
      "SELECT *, count(*) OVER () FROM differences WHERE side = {} ORDER BY ALL LIMIT {}",
      is_fresh ? 1 : -1, kSamplesPerSide));
  for (const auto& row : rows) {
    (is_fresh ? report.only_in_source : report.only_in_lake) = std::stoll(*row.back());
    std::vector<std::string> values;
    for (const Column& column : layout.columns) {
      const std::optional<std::string>& value = row[values.size()];
      const bool quoted = value && column.type.id == TypeId::kText;
      values.push_back(column.name + "=" + (quoted ? QuoteText(*value) : value.value_or("NULL")));
    }
    report.samples.push_back({.only_in = side, .row = Join(values, ", ")});
  }
}

void CompareWithQuery(Lake& lake, const Catalog& catalog, int64_t snapshot,
                      const TableVersion& view, VerifyReport& report) {
  const ViewRecord record = ViewRecord::Of(view);
  const std::unique_ptr<SqlSession> session = NewViewSession(lake.resources());
  const BoundQuery query(*session, catalog, snapshot, record.definition.sql);
  if (view.is_plain_view()) {
    report.notes.emplace_back("It is a plain view, whose query DuckDB can plan.");
    return;
  }
  const std::vector<DataFile> sound = CheckFiles(lake, view, catalog.Files(view), report);
  for (const DataFile& file : sound) report.lake_rows += file.rows;
  const TableLayout layout = catalog.Layout(view);
  if (record.drift == Drift::kAlways) {
    report.notes.emplace_back("Its answer can change at any time, so only its files were checked.");
    return;
  }
  if (StoredColumns(query.columns()) != layout.columns) {
    report.problems.emplace_back("Its query now gives other columns.");
    return;
  }
  FindDifferences(*session, layout, AsStored(record.definition.sql, query.columns().types),
                  ScanSql(*session, lake.paths().Data(view.name), layout, sound, false));
  report.source_rows =
      std::stoll(session->QueryText("SELECT sum(fresh) FROM net")[0][0].value_or("0"));
  AddSide(*session, layout, RowDifference::Side::kSource, report);
  AddSide(*session, layout, RowDifference::Side::kLake, report);
  if (report.only_in_source + report.only_in_lake == 0) return;
  const ViewLag lag = LagOf(catalog, snapshot, view);
  report.notes.push_back(
      !lag.behind.empty()
          ? fmt::format("It is behind {}; `tarn view refresh` catches up.", Join(lag.behind, ", "))
          : "A query that leaves the choice of rows open, as LIMIT without ORDER BY does, may "
            "differ "
            "from itself. Otherwise `tarn view refresh --full` writes it afresh.");
}

}  // namespace

VerifyReport VerifyView(Lake& lake, const std::string& name) {
  const auto start = std::chrono::steady_clock::now();
  const std::unique_ptr<Catalog> catalog = Catalog::Open(lake.paths());
  const std::optional<TableLock> lock = LockIfWritable(lake, name);
  const SnapshotPin pin = catalog->Pin();
  const TableVersion view = catalog->Table(name, pin.snapshot);
  VerifyReport report = {.table = view.name, .files = view.files};
  lake.progress().Begin(view.name + ": comparing rows", 0);
  CompareWithQuery(lake, *catalog, pin.snapshot, view, report);
  lake.progress().End();
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace tarn
