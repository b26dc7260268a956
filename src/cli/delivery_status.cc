#include "cli/delivery_status.h"

#include <fmt/format.h>

#include "base/calendar.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/delivery_record.h"
#include "cli/status_age.h"
#include "cli/text_table.h"

namespace tarn {
namespace {

struct Verdict {
  std::string_view state = "ok";
  std::string problem;
};

Verdict Judge(const DeliveryRecord& record, DeliveryKind kind,
              std::optional<std::chrono::microseconds> max_age) {
  if (record.failed_at)
    return {.state = "failed",
            .problem = fmt::format("its last {} failed: {}", kind.noun, record.error)};
  if (!record.checked_at) {
    return {.state = "missing",
            .problem = fmt::format("it has never been {}; run `tarn sync`", kind.done)};
  }
  const std::chrono::microseconds age = AgeOf(*record.checked_at);
  if (!max_age || age <= *max_age) return {};
  return {.state = "stale",
          .problem = fmt::format("last run {} ago, and the limit is {}", FormatAge(age),
                                 FormatAge(*max_age))};
}

// Adds to the text of `statuses`, and returns the entries.
std::vector<Json> JudgeBlocks(const Invocation& invocation, DeliveryKind kind,
                              const std::vector<Block>& blocks, DeliveryStatuses& statuses) {
  std::vector<Json> entries;
  TextTable grid = {kind.noun, "table", "at", ">rows", kind.done, "state"};
  std::string problems;
  for (const Block& block : blocks) {
    if (!invocation.arguments.empty() && !EqualsIgnoringCase(invocation.arguments[0], block.name))
      continue;
    const DeliveryRecord record = DeliveryRecord::Read(invocation.lake, block.name, kind);
    const auto [state, problem] =
        Judge(record, kind, MaxAge(invocation, &block, ServedEvery(invocation)));
    const auto if_delivered = [&](const auto& value) {
      return record.delivered_at ? Json(value) : nullptr;
    };
    entries.push_back(
        Json::Object({{kind.noun, block.name},
                      {"state", state},
                      {"problem", Json::TextOrNull(problem)},
                      {"to", if_delivered(record.to)},
                      {"table", if_delivered(record.table)},
                      {"rows", if_delivered(record.rows)},
                      {"inputs", record.lake_tables},
                      {fmt::format("{}_at", kind.done), Json::Instant(record.delivered_at)},
                      {"checked_at", Json::Instant(record.checked_at)},
                      {"failed_at", Json::Instant(record.failed_at)},
                      {"error", record.failed_at ? Json(record.error) : nullptr}}));
    if (record.delivered_at) {
      grid.AddRow({block.name, record.table, record.to, FormatCount(record.rows),
                   FormatAge(AgeOf(*record.delivered_at)) + " ago", std::string(state)});
    } else {
      grid.AddRow({block.name, "-", "-", "-", "never", std::string(state)});
    }
    if (!problem.empty()) problems += Printable(block.name + ": " + problem) + "\n";
  }
  statuses.well = statuses.well && problems.empty();
  if (entries.empty()) return entries;
  statuses.text += (statuses.text.empty() ? "" : "\n") + grid.Render() +
                   (problems.empty() ? "" : "\n") + problems;
  return entries;
}

}  // namespace

DeliveryStatuses JudgeDeliveries(const Invocation& invocation) {
  DeliveryStatuses statuses;
  statuses.loads = JudgeBlocks(invocation, kLoads, invocation.config.loads, statuses);
  statuses.pushes = JudgeBlocks(invocation, kPushes, invocation.config.pushes, statuses);
  return statuses;
}

}  // namespace tarn
