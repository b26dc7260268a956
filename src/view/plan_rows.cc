#include "view/plan_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "sql/table_scan.h"

namespace tarn {
namespace {

constexpr int64_t kPieceRows = 50'000;

}  // namespace

std::string UnionAll(const std::vector<std::string>& queries) {
  std::string all;
  for (const std::string& query : queries) {
    if (!query.empty()) all += fmt::format("{}FROM ({})", all.empty() ? "" : " UNION ALL ", query);
  }
  return all;
}

std::string PlanRows::Window(size_t input, int64_t time) const {
  const std::string& window = plan_.inputs[input].window;
  return window.empty() ? "true" : AtTime(window, time);
}

bool PlanRows::WindowMoved(size_t input) const {
  return Window(input, then_) != Window(input, now_);
}

bool PlanRows::Changed(size_t input) const {
  return Table(input).added.rows() + Table(input).removed.rows() > 0 || WindowMoved(input);
}

std::string PlanRows::Filtered(size_t input, const std::string& rows,
                               const std::string& condition) const {
  if (plan_.inputs[input].window.empty()) return rows;
  return fmt::format("FROM ({}) AS {} WHERE {}", rows, QuoteName(plan_.inputs[input].alias),
                     condition);
}

std::string PlanRows::Scan(size_t input, std::span<const DataFile> files) const {
  const InputTable& table = Table(input);
  return Filtered(input, ScanSql(session_, table.folder, table.layout, files, false),
                  Window(input, now_));
}

std::string PlanRows::Scan(size_t input, const RowSelection& rows) const {
  return rows.Sql(session_, Table(input).folder, Table(input).layout);
}

std::string PlanRows::Kept(size_t input, const std::string& condition) const {
  const InputTable& table = Table(input);
  return Filtered(input, Scan(input, RowSelection(table.files, table.old_ids, /*inside=*/true)),
                  condition);
}

std::string PlanRows::Current(const std::string& sql) const {
  return Current(sql, Table(plan_.keyed_input).files);
}

std::string PlanRows::Current(const std::string& sql, std::span<const DataFile> keyed_files) const {
  std::vector<std::string> rows(plan_.inputs.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::span<const DataFile> files = i == plan_.keyed_input ? keyed_files : Table(i).files;
    const bool named = sql.find(InputName(i)) != std::string::npos;
    rows[i] = Scan(i, named ? files : std::span<const DataFile>());
  }
  return WithInputs(rows, AtTime(sql, now_));
}

std::vector<std::string> PlanRows::CoreInPieces(std::span<const DataFile> files,
                                                int threads) const {
  // Each piece reads all of the other inputs.
  int64_t least_rows = kPieceRows;
  for (size_t i = 0; i < plan_.inputs.size(); ++i) {
    if (i != plan_.keyed_input) least_rows += 4 * Table(i).version.rows;
  }
  std::map<PartitionValues, std::vector<DataFile>> partitions;
  for (const DataFile& file : files) {
    partitions[ValuesOf(Table(plan_.keyed_input).layout, file.partition, plan_.source_keys)]
        .push_back(file);
  }
  std::vector<std::vector<DataFile>> pieces;
  std::vector<int64_t> rows;
  for (auto& [values, own] : partitions) {
    if (rows.empty() || rows.back() >= least_rows) {
      pieces.emplace_back();
      rows.push_back(0);
    }
    for (DataFile& file : own) rows.back() += pieces.back().emplace_back(std::move(file)).rows;
  }
  // A piece gets one thread, so none may be much of the whole.
  if (rows.empty() ||
      std::ranges::max(rows) * 2 * threads > std::reduce(rows.begin(), rows.end())) {
    return {Current(plan_.core, files)};
  }
  std::vector<std::string> queries;
  queries.reserve(pieces.size());
  for (const std::vector<DataFile>& piece : pieces) queries.push_back(Current(plan_.core, piece));
  return queries;
}

std::string PlanRows::InputChange(size_t input, Side side) const {
  const bool adds = side == Side::kAdded;
  const RowSelection& rows = adds ? Table(input).added : Table(input).removed;
  const std::string own = Window(input, adds ? now_ : then_);
  const std::string other = Window(input, adds ? then_ : now_);
  return UnionAll(
      {rows.rows() > 0 ? Filtered(input, Scan(input, rows), own) : "",
       own != other ? Kept(input, fmt::format("{} AND ({}) IS NOT TRUE", own, other)) : ""});
}

// A row that the answer gains or loses is counted with the first input at which it is made of a
// changed row. So earlier inputs give only the rows that stayed, and later ones all of that side.
std::string PlanRows::Beside(size_t input, size_t changing, Side side) const {
  const PlanInput& own = plan_.inputs[input];
  if (own.role == PlanInput::Role::kFinish ||
      (own.role == PlanInput::Role::kFollowed && std::ranges::count(own.apart, changing) > 0)) {
    return Scan(input, std::span<const DataFile>());
  }
  if (!Changed(input) || (input > changing && side == Side::kAdded)) {
    return Scan(input, Table(input).files);
  }
  const std::string stayed = Kept(input, Window(input, then_) + " AND " + Window(input, now_));
  return input < changing ? stayed : UnionAll({stayed, InputChange(input, side)});
}

std::string PlanRows::CoreChange(Side side) const {
  std::vector<std::string> terms;
  for (size_t changing = 0; changing < plan_.inputs.size(); ++changing) {
    if (plan_.inputs[changing].role != PlanInput::Role::kFollowed) continue;
    const std::string change = InputChange(changing, side);
    if (change.empty()) continue;
    std::vector<std::string> rows(plan_.inputs.size());
    for (size_t i = 0; i < rows.size(); ++i)
      rows[i] = i == changing ? change : Beside(i, changing, side);
    terms.push_back(WithInputs(rows, AtTime(plan_.core, now_)));
  }
  return UnionAll(terms);
}

}  // namespace tarn
