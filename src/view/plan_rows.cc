#include "view/plan_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "sql/table_scan.h"

namespace tarn {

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
  return Current(sql, 0, Table(0).files);
}

std::string PlanRows::Current(const std::string& sql, size_t input,
                              std::span<const DataFile> files) const {
  std::vector<std::string> rows(plan_.inputs.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const bool named = sql.find(InputName(i)) != std::string::npos;
    rows[i] = Scan(i, !named ? std::span<const DataFile>() : i == input ? files : Table(i).files);
  }
  return WithInputs(rows, AtTime(sql, now_));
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
