#include "cli/engine/serve/scheduled_jobs.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/calendar.h"
#include "base/terminal_text.h"
#include "base/units.h"
#include "catalog/catalog.h"
#include "cli/engine/job.h"
#include "cli/engine/loads.h"
#include "cli/engine/sync_report.h"
#include "cli/engine/sync_requests.h"
#include "cli/output.h"
#include "sync/sync.h"

namespace tarn {
namespace {

using std::chrono::microseconds;
using Work = std::function<void(const Invocation&, Lake&, const JobRun&)>;

std::string TimeOfLog() { return FormatInstant(Now() / kMicrosPerSecond * kMicrosPerSecond); }

// Logs what changed. Returns the error, if there is one.
std::optional<Error> Hear(const Invocation& invocation, const SyncReport& report) {
  if (report.error) return report.error;
  const bool idle =
      report.outcome == SyncOutcome::kUnchanged || report.outcome == SyncOutcome::kSkipped;
  if (idle && report.bad_rows == 0) return std::nullopt;
  LogLine(invocation, Headline(report));
  for (const std::string& note : report.notes) LogLine(invocation, "  - " + note);
  return std::nullopt;
}

SyncRequest RequestFor(const Invocation& invocation, const std::string& table) {
  const Block* block = FindBlock(invocation.config.tables, table);
  if (block != nullptr) return BlockRequest(*block, invocation);
  return {.base_folder = invocation.config.folder, .tables = {table}};
}

void SyncOnce(const Invocation& invocation, Lake& lake, const std::string& table) {
  std::optional<Error> failure;
  Sync(lake, std::vector{RequestFor(invocation, table)}, false, [&](const SyncReport& report) {
    if (auto error = Hear(invocation, report); !failure) failure = std::move(error);
  });
  if (failure) throw Error(*failure);
}

// A failure ends it, so that the scheduler spaces out the tries.
void KeepFollowing(const Invocation& invocation, Lake& lake, const std::string& table,
                   const JobRun& run) {
  std::stop_source stop;
  const std::stop_callback when_asked(run.stop, [&] { stop.request_stop(); });
  std::optional<Error> failure;
  const auto hear = [&](const SyncReport& report) {
    if (auto error = Hear(invocation, report); !failure) failure = std::move(error);
    failure ? (void)stop.request_stop() : run.caught_up();
  };
  Follow(lake, std::vector{RequestFor(invocation, table)}, false, hear, stop.get_token());
  if (failure) throw Error(*failure);
}

class Planner {
 public:
  explicit Planner(std::shared_ptr<const Invocation> invocation)
      : invocation_(std::move(invocation)) {}

  std::vector<ScheduledJob> Plan() {
    const Config& config = invocation_->config;
    for (const Block& block : config.tables) AddTable(block.name, &block, block.sources);
    if (const auto catalog = Catalog::OpenIfPresent(invocation_->lake)) {
      for (const TableVersion& table : catalog->Tables(catalog->Pin().snapshot)) {
        if (FindBlock(config.tables, table.name) != nullptr) continue;
        const Definition definition = Definition::FromJson(table.definition);
        if (!definition.sources.empty()) AddTable(table.name, nullptr, definition.sources);
      }
    }
    for (const Block& block : config.loads) AddLoad(block);
    return std::move(jobs_);
  }

 private:
  static bool AnyIsStream(const std::vector<SourceSpec>& sources) {
    return std::ranges::any_of(sources,
                               [](auto& one) { return one.address.starts_with("kafka:"); });
  }

  void AddTable(const std::string& name, const Block* block,
                const std::vector<SourceSpec>& sources) {
    const bool stated = block != nullptr && block->options.Has("follow");
    const bool has_every = block != nullptr && block->options.Has("every");
    if (stated ? block->options.Flag("follow") : !has_every && AnyIsStream(sources)) {
      Add("table", name, std::nullopt, [name](auto& invocation, Lake& lake, const JobRun& run) {
        KeepFollowing(invocation, lake, name, run);
      });
    } else if (const auto every = Every(block)) {
      Add("table", name, every, [name](auto& invocation, Lake& lake, const JobRun&) {
        SyncOnce(invocation, lake, name);
      });
    }
  }

  void AddLoad(const Block& block) {
    const auto every = Every(&block);
    if (!every) return;
    Add("load", block.name, every, [block](Invocation invocation, Lake& lake, const JobRun& given) {
      invocation.resources = given.resources;
      const LoadRun run = RunLoadBlock(invocation, block, LoadWhen::kChanged, lake.progress());
      if (!run.report.unchanged) LogLine(invocation, block.name + ": " + Headline(run));
    });
  }

  std::optional<microseconds> Every(const Block* block) const {
    const bool own = block != nullptr && block->options.Has("every");
    const auto text = (own ? block->options : invocation_->options).Value("every");
    if (!text) return std::nullopt;
    // Its text may lack a variable's value. The job fails, and says so.
    return own && block->unusable ? std::chrono::hours(1) : ParseDuration(*text);
  }

  void Add(const char* kind, const std::string& name, std::optional<microseconds> every,
           Work work) {
    const auto run = [shared = invocation_, work = std::move(work)](const JobRun& given) {
      Invocation own = *shared;
      own.resources = given.resources;
      own.quiet = true;  // Progress bars side by side would garble each other.
      Job job(own);
      work(*shared, job.lake(), given);
    };
    jobs_.push_back({.kind = kind, .name = name, .every = every, .run = run});
  }

  std::shared_ptr<const Invocation> invocation_;
  std::vector<ScheduledJob> jobs_;
};

}  // namespace

std::vector<ScheduledJob> PlanJobs(const std::shared_ptr<const Invocation>& invocation) {
  return Planner(invocation).Plan();
}

void LogLine(const Invocation& invocation, std::string_view line) {
  if (!invocation.quiet) WriteMessage(fmt::format("{} {}\n", TimeOfLog(), Printable(line)));
}

void LogError(Error error) {
  error.AddContext(TimeOfLog());
  WriteError(error);
}

}  // namespace tarn
