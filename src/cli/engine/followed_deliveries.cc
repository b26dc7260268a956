#include "cli/engine/followed_deliveries.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/pace.h"
#include "base/units.h"
#include "catalog/catalog_writer.h"
#include "cli/engine/loads.h"
#include "cli/engine/pushes.h"
#include "cli/output.h"

namespace tarn {

void FollowedDeliveries::KeepUp() {
  // A stream that has had no rows yet has made no lake.
  if (!job_.lake().Exists()) return;
  Progress& progress = job_.lake().progress();
  for (const Block& block : invocation_.config.loads) {
    RunIfDue(kLoads, block, [&](const std::string& prefix) -> std::optional<Json> {
      const LoadRun run = RunLoadBlock(invocation_, block, DeliverWhen::kChanged, progress);
      if (run.report.unchanged) return std::nullopt;
      return ReportLoad(job_, invocation_, run, prefix).Add("error", nullptr);
    });
  }
  for (const Block& block : invocation_.config.pushes) {
    RunIfDue(kPushes, block, [&](const std::string& prefix) -> std::optional<Json> {
      const PushRun::Hear tell = PushTeller(job_, invocation_, prefix);
      const auto tell_change = [&](const PushRequest& request, const TablePushReport& table) {
        if (!table.error && table.outcome != PushOutcome::kUnchanged) tell(request, table);
      };
      const PushRun run =
          RunPushBlock(invocation_, block, DeliverWhen::kChanged, progress, tell_change);
      if (const std::optional<Error> error = run.FirstError()) throw Error(*error);
      return run.report.unchanged ? std::nullopt : std::optional(run.ToJson());
    });
  }
}

void FollowedDeliveries::RunIfDue(DeliveryKind kind, const Block& block, const Deliver& deliver) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  Pace& pace = paces_[&block];
  if (start < pace.due) return;
  const int64_t snapshot = job_.lake().catalog().Pin().snapshot;
  const std::optional<std::string> every = block.options.Value("every");
  if (!every && pace.delivered == snapshot) return;

  std::optional<Json> entry;
  bool failed = false;
  try {
    entry = deliver(LogTime() + " " + block.name + ": ");
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    failed = true;
    job_.CountBlockFailure(kind.noun, block, error);
    entry = Json::Object({{"error", error}});
  }
  if (entry && invocation_.json)
    job_.ShowJson(entry->Add(kind.noun, block.name).Add("time", Json::Instant(Now())));

  pace.due = DueAfter(std::chrono::duration<double>(Clock::now() - start).count() - kFreeSeconds);
  if (failed) {
    pace.due += kRestAfterFailure;
    return;
  }
  pace.delivered = snapshot;
  if (every) pace.due = std::max(pace.due, start + ParseDuration(*every));
}

}  // namespace tarn
