#include <algorithm>
#include <chrono>
#include <utility>

#include "base/calendar.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/interrupt.h"
#include "catalog/catalog.h"
#include "cli/engine/commands.h"
#include "cli/engine/followed_deliveries.h"
#include "cli/engine/job.h"
#include "cli/engine/loads.h"
#include "cli/engine/piped_crew.h"
#include "cli/engine/pushes.h"
#include "cli/engine/sync_advice.h"
#include "cli/engine/sync_report.h"
#include "cli/engine/sync_requests.h"
#include "cli/engine/sync_views.h"
#include "cli/input_lines.h"
#include "cli/option_values.h"
#include "cli/output.h"
#include "connectors/registry.h"
#include "sync/spread/stage_part.h"
#include "sync/sync.h"

namespace tarn {
namespace {

void Tell(Job& job, const SyncReport& report, const std::string& prefix) {
  if (report.error) return job.CountFailure(report.table, *report.error);
  job.CountSuccess();
  job.Say(prefix + Headline(report));
  job.SayNotes(report.notes);
}

int KeepFollowing(const Invocation& invocation, const SyncRequests& wanted) {
  if (invocation.options.Flag("dry_run")) {
    throw Error(ErrorKind::kUsage, "--follow and --dry-run exclude each other")
        .WithHint("see the plan first, then follow");
  }
  Job job(invocation);
  const auto tell = [&](const auto& report) {
    Tell(job, report, LogTime() + " ");
    if (invocation.json) job.ShowJson(ToJson(report).Add("time", Json::Instant(Now())));
  };
  SyncViews views(invocation, job);
  FollowedDeliveries deliveries(invocation, job);
  Follow(
      job.lake(), wanted.requests, wanted.and_remembered,
      [&](const SyncReport& report) {
        tell(report);
        views.Hear(report);
      },
      /*stop=*/{},
      [&] {
        views.KeepUp(/*last=*/false, tell);
        if (IsBareSync(invocation)) deliveries.KeepUp();
      });
  // An interrupt is how following is meant to end. The views still take in its last commit.
  ClearInterrupt();
  views.KeepUp(/*last=*/true, tell);
  return kExitDone;
}

bool HasTables(const Invocation& invocation) {
  if (!invocation.config.tables.empty()) return true;
  const auto catalog = Catalog::OpenIfPresent(invocation.lake);
  return catalog &&
         !std::ranges::all_of(catalog->Tables(catalog->Pin().snapshot), &TableVersion::is_view);
}

void PrepareHeap(const Resources& resources) {
  // Each thread may then keep 64 MB that it has freed.
  if (resources.memory_bytes >= (int64_t{512} << 20) * resources.threads) PrepareHeapForChurn();
}

}  // namespace

int RunStage(const Invocation& invocation) {
  // All that it wants of a source is the password, which this keeps.
  for (const std::string& source : invocation.arguments)
    CanonicalAddress(source, AbsolutePath("."));
  PrepareHeap(invocation.resources);
  std::string plan;
  for (InputLines lines; const std::optional<std::string> line = lines.Next();) plan += *line;
  const size_t part = ParseNumber(invocation.options.Value("part").value());
  WriteResult(StagePart(plan, part, invocation.resources, [] { return !ReaderHasLeft(); }) + "\n");
  return kExitDone;
}

int RunSync(const Invocation& invocation) {
  const auto start = std::chrono::steady_clock::now();
  RefuseLikelyMistakes(invocation);
  SyncRequests wanted = GatherSyncRequests(invocation);
  const std::optional<Crew> crew = PipedCrew(invocation);
  for (SyncRequest& request : wanted.requests) request.crew = crew ? &*crew : nullptr;
  if (invocation.options.Flag("follow")) return KeepFollowing(invocation, wanted);

  PrepareHeap(invocation.resources);
  const bool dry_run = invocation.options.Flag("dry_run");
  Job job(invocation);
  std::vector<SyncReport> reports;
  std::vector<Json> entries;
  bool shown = false;
  SyncViews views(invocation, job);
  const bool is_bare = IsBareSync(invocation);
  const bool runs_loads = is_bare && !invocation.config.loads.empty();
  const auto hear = [&](const SyncReport& heard) {
    const SyncReport report = WithAdvice(heard, invocation, job.lake());
    if (IsPassedOver(report)) {
      job.CountSuccess();
    } else if (dry_run && !invocation.json && !report.error) {
      job.CountSuccess();
      job.Show((std::exchange(shown, true) ? "\n" : "") + PlanText(report, invocation.lake));
    } else {
      Tell(job, report, "");
    }
    views.Hear(report);
    reports.push_back(report);
    if (invocation.json) entries.push_back(ToJson(report));
  };
  // Views and loads may read nothing but files.
  if (!(runs_loads || views.RunsWithoutTables()) || HasTables(invocation))
    Sync(job.lake(), wanted.requests, wanted.and_remembered, hear);

  for (const std::string& line : PassedOverLines(reports)) job.Say(line);
  std::vector<Json> view_entries;
  views.Refresh(Teller(job, view_entries));
  std::vector<Json> load_entries;
  std::vector<Json> push_entries;
  const Config& config = invocation.config;
  const bool delivers = is_bare && !(config.loads.empty() && config.pushes.empty());
  if (delivers && dry_run && LacksABlocksTable(invocation)) {
    job.Say(
        "Loads and pushes are left out: they can be planned once the lake has all that tarn.toml "
        "names.");
  } else if (delivers) {
    load_entries = RunLoadBlocks(job, invocation, config.loads, DeliverWhen::kChanged);
    push_entries = RunPushBlocks(job, invocation, config.pushes, DeliverWhen::kChanged);
  }

  const std::chrono::duration<double> length = std::chrono::steady_clock::now() - start;
  if (invocation.json) {
    job.ShowJson(Json::Object({{"lake", invocation.lake.root()},
                               {"ok", job.ExitCode() == kExitDone},
                               {"dry_run", dry_run},
                               {"seconds", length.count()},
                               {"tables", entries},
                               {"views", view_entries},
                               {"loads", load_entries},
                               {"pushes", push_entries}}));
  } else if (!dry_run && reports.size() > 1) {
    job.Say(Summary(reports, invocation.lake.root(), length.count()));
  }
  return job.ExitCode();
}

}  // namespace tarn
