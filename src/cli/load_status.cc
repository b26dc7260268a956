#include "cli/load_status.h"

#include <fmt/format.h>

#include "base/calendar.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/load_record.h"
#include "cli/status_age.h"
#include "cli/text_table.h"

namespace tarn {
namespace {

struct Verdict {
  std::string_view state = "ok";
  std::string problem;
};

Verdict Judge(const LoadRecord& record, std::optional<std::chrono::microseconds> max_age) {
  if (record.failed_at)
    return {.state = "failed", .problem = "its last load failed: " + record.error};
  if (!record.checked_at) {
    return {.state = "missing", .problem = "it has never been loaded; run `tarn sync`"};
  }
  const std::chrono::microseconds age = AgeOf(*record.checked_at);
  if (!max_age || age <= *max_age) return {};
  return {.state = "stale",
          .problem = fmt::format("last run {} ago, and the limit is {}", FormatAge(age),
                                 FormatAge(*max_age))};
}

}  // namespace

LoadStatuses JudgeLoads(const Invocation& invocation) {
  LoadStatuses statuses;
  TextTable grid = {"load", "table", "at", ">rows", "loaded", "state"};
  std::string problems;
  for (const Block& block : invocation.config.loads) {
    if (!invocation.arguments.empty() && !EqualsIgnoringCase(invocation.arguments[0], block.name))
      continue;
    const LoadRecord record = LoadRecord::Read(invocation.lake, block.name);
    const auto [state, problem] = Judge(record, MaxAge(invocation, &block));
    const auto if_loaded = [&](const auto& value) {
      return record.loaded_at ? Json(value) : nullptr;
    };
    statuses.entries.push_back(
        Json::Object({{"load", block.name},
                      {"state", state},
                      {"problem", problem.empty() ? nullptr : Json(problem)},
                      {"to", if_loaded(record.to)},
                      {"table", if_loaded(record.table)},
                      {"rows", if_loaded(record.rows)},
                      {"inputs", record.lake_tables},
                      {"loaded_at", Json::Instant(record.loaded_at)},
                      {"checked_at", Json::Instant(record.checked_at)},
                      {"failed_at", Json::Instant(record.failed_at)},
                      {"error", record.failed_at ? Json(record.error) : nullptr}}));
    if (record.loaded_at) {
      grid.AddRow({block.name, record.table, record.to, FormatCount(record.rows),
                   FormatAge(AgeOf(*record.loaded_at)) + " ago", std::string(state)});
    } else {
      grid.AddRow({block.name, "-", "-", "-", "never", std::string(state)});
    }
    if (!problem.empty()) problems += Printable(block.name + ": " + problem) + "\n";
  }
  statuses.well = problems.empty();
  if (!statuses.entries.empty())
    statuses.text = grid.Render() + (statuses.well ? "" : "\n") + problems;
  return statuses;
}

}  // namespace tarn
