#include "catalog/row_ids.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace tarn {
namespace {

std::string Spell(std::span<const IdRun> runs) {
  std::string text;
  for (const IdRun& run : runs) text += fmt::format("{}+{};", run.first, run.count);
  return text;
}

}  // namespace

IdRun TakeFront(IdRun& run, int64_t count) {
  const IdRun front = {.first = run.first, .count = std::min(count, run.count)};
  if (run.first != IdRun::kUnassigned) run.first += front.count;
  run.count -= front.count;
  return front;
}

void AppendRun(std::vector<IdRun>& runs, IdRun run) {
  if (run.count == 0) return;
  const auto follows = [&](const IdRun& last) {
    return run.first == (last.first == IdRun::kUnassigned ? last.first : last.first + last.count);
  };
  if (!runs.empty() && follows(runs.back())) {
    runs.back().count += run.count;
  } else {
    runs.push_back(run);
  }
}

std::vector<IdRun> RowIdsOf(const DataFile& file) {
  if (file.row_ids.empty()) return {{.count = file.rows}};
  std::vector<IdRun> runs;
  const char* const end = file.row_ids.data() + file.row_ids.size();
  for (const char* next = file.row_ids.data(); next < end;) {
    IdRun& run = runs.emplace_back();
    next = std::from_chars(next, end, run.first).ptr + 1;
    next = std::from_chars(std::min(next, end), end, run.count).ptr + 1;
  }
  return runs;
}

std::string RowIdsToText(std::span<const IdRun> runs) {
  int64_t rows = 0;
  for (const IdRun& run : runs) rows += run.count;
  // Every query reads this text with the list of files.
  return std::ssize(runs) > std::clamp<int64_t>(rows / 64, 256, kMostIdRuns) ? "" : Spell(runs);
}

std::string AssignRowIds(const DataFile& file, int64_t& next) {
  std::vector<IdRun> runs;
  for (IdRun run : RowIdsOf(file)) {
    if (run.first == IdRun::kUnassigned) {
      run.first = next;
      next += run.count;
    }
    AppendRun(runs, run);
  }
  return Spell(runs);
}

}  // namespace tarn
