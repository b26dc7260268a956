#include "cli/engine/serve/job_runs.h"

#include <fmt/format.h>

#include <optional>
#include <vector>

#include "base/text.h"
#include "cli/engine/loads.h"
#include "cli/engine/pushes.h"
#include "cli/engine/serve/serve_log.h"
#include "cli/engine/sync_report.h"
#include "cli/engine/sync_requests.h"
#include "cli/engine/view_runs.h"
#include "sync/sync.h"

namespace tarn {
namespace {

// Logs the reports of one run, and keeps the first error that is the job's own.
class Hearer {
 public:
  explicit Hearer(const JobContext& job) : job_(job) {}

  void Hear(const SyncReport& report) {
    if (report.error) return Keep(*report.error);
    if (report.outcome == SyncOutcome::kSkipped) return;
    if (report.outcome == SyncOutcome::kUnchanged && report.bad_rows == 0) return;
    LogLine(job_.invocation, Headline(report));
    for (const std::string& note : report.notes) LogLine(job_.invocation, "  - " + note);
  }

  ViewReporter ForViews() {
    return [this](const ViewReport& report) {
      if (!report.error) {
        if (report.outcome != ViewOutcome::kUnchanged) LogLine(job_.invocation, Headline(report));
      } else if (EqualsIgnoringCase(report.name, job_.name)) {
        Keep(*report.error);
      } else if (report.error->kind() != ErrorKind::kBusy) {
        // That view's own job tries it again.
        Error error = *report.error;
        error.AddContext(fmt::format("view '{}' failed", report.name));
        LogError(error);
      }
    };
  }

  bool failed() const { return failure_.has_value(); }
  void ThrowIfFailed() const {
    if (failure_) throw Error(*failure_);
  }

 private:
  void Keep(const Error& error) {
    if (!failure_) failure_ = error;
  }

  const JobContext& job_;
  std::optional<Error> failure_;
};

std::vector<SyncRequest> RequestsOf(const JobContext& job) {
  const Config& config = job.invocation.config;
  const Block* block = FindBlock(config.tables, job.name);
  if (block != nullptr) return {BlockRequest(*block, job.invocation)};
  return {{.base_folder = config.folder, .tables = {job.name}}};
}

}  // namespace

void SyncTableOnce(const JobContext& job) {
  Hearer hearer(job);
  std::vector<std::string> changed;
  Sync(job.lake, RequestsOf(job), false, [&](const SyncReport& report) {
    hearer.Hear(report);
    if (!report.error && report.outcome != SyncOutcome::kUnchanged) changed.push_back(report.table);
  });
  hearer.ThrowIfFailed();
  Views views(job.lake);
  if (!changed.empty()) RefreshReaders(views, changed, hearer.ForViews());
}

void FollowTable(const JobContext& job) {
  Hearer hearer(job);
  Views views(job.lake);
  const std::vector<std::string> tables = {job.name};
  std::stop_source stop;
  const std::stop_callback when_asked(job.run.stop, [&] { stop.request_stop(); });
  const auto hear = [&](const SyncReport& report) {
    hearer.Hear(report);
    // The run ends with this round, so that the scheduler spaces out the tries.
    if (hearer.failed()) stop.request_stop();
  };
  Follow(job.lake, RequestsOf(job), false, hear, stop.get_token(), [&] {
    if (hearer.failed()) return;
    job.run.caught_up();
    views.KeepUp(views.Reading(tables), /*last=*/false, hearer.ForViews());
  });
  hearer.ThrowIfFailed();
}

void RefreshView(const JobContext& job) {
  Hearer hearer(job);
  Views views(job.lake);
  RunViews(views, job.lake, job.invocation.config, job.name, {}, hearer.ForViews());
  hearer.ThrowIfFailed();
}

void CatchUpView(const JobContext& job) {
  Hearer hearer(job);
  Views views(job.lake);
  ApplyViewBlocks(views, job.lake, job.invocation.config, job.name, hearer.ForViews());
  hearer.ThrowIfFailed();
  std::vector<TableVersion> own = views.Reading(std::nullopt);
  std::erase_if(own,
                [&](const TableVersion& view) { return !EqualsIgnoringCase(view.name, job.name); });
  views.Refresh(own, {.drifting = false}, hearer.ForViews());
  hearer.ThrowIfFailed();
}

void LoadIfChanged(const JobContext& job) {
  const Block& block = *FindBlock(job.invocation.config.loads, job.name);
  const LoadRun load =
      RunLoadBlock(job.invocation, block, DeliverWhen::kChanged, job.lake.progress());
  if (!load.report.unchanged) LogLine(job.invocation, job.name + ": " + Headline(load));
}

void PushIfChanged(const JobContext& job) {
  // The first sync of a new lake may not have committed yet.
  if (!job.lake.Exists()) throw Error(ErrorKind::kBusy, "there is no lake yet");
  const Block& block = *FindBlock(job.invocation.config.pushes, job.name);
  const PushRun push =
      RunPushBlock(job.invocation, block, DeliverWhen::kChanged, job.lake.progress(),
                   [&](const PushRequest& request, const TablePushReport& table) {
                     if (table.outcome == PushOutcome::kUnchanged) return;
                     LogLine(job.invocation, job.name + ": " + Headline(request, table));
                     for (const std::string& note : table.notes)
                       LogLine(job.invocation, "  - " + note);
                   });
  if (const std::optional<Error> error = push.FirstError()) throw Error(*error);
}

}  // namespace tarn
