#include "cli/engine/serve/scheduled_jobs.h"

#include <algorithm>
#include <utility>

#include "base/units.h"
#include "catalog/catalog.h"
#include "catalog/view_record.h"
#include "cli/engine/job.h"
#include "cli/engine/serve/first_inputs.h"
#include "cli/engine/serve/job_runs.h"
#include "cli/serve_notes.h"
#include "connectors/files/standard_input.h"
#include "connectors/registry.h"
#include "connectors/url.h"

namespace tarn {
namespace {

using std::chrono::microseconds;
using Work = std::function<void(const JobContext&)>;

// Syncs refresh views. This is for one that they could not, or that was left behind by a stop.
constexpr std::chrono::minutes kViewCheck{1};

bool IsStreamOfServer(const SourceSpec& source) try {
  return !SchemeOf(source.address).empty() && StreamTraitsOf(source.address);
} catch (const Error&) {
  return true;  // It names such a system, and its job tells what is wrong with the rest.
}

void Run(Invocation invocation, const ScheduledJob& job, const Work& work, const JobRun& run) {
  invocation.resources = run.resources;
  // Progress bars side by side would garble each other.
  Invocation without_bars = invocation;
  without_bars.quiet = true;
  // Loads and pushes record their own failures.
  const bool noted = job.kind != "load" && job.kind != "push";
  try {
    work({invocation, Job(without_bars).lake(), job.name, run});
    if (noted) ForgetFailure(invocation.lake, job.name);
  } catch (const Error& error) {
    if (noted && error.kind() != ErrorKind::kBusy && error.kind() != ErrorKind::kInterrupted) {
      NoteFailure(invocation.lake, job.name, error.what());
    }
    throw;
  }
}

class Planner {
 public:
  explicit Planner(std::shared_ptr<const Invocation> invocation)
      : invocation_(std::move(invocation)) {}

  std::vector<ScheduledJob> Plan() {
    const Config& config = invocation_->config;
    std::vector<TableVersion> tables;
    std::vector<TableVersion> views;
    if (const auto catalog = Catalog::OpenIfPresent(invocation_->lake)) {
      const SnapshotPin pin = catalog->Pin();
      tables = catalog->Tables(pin.snapshot);
      views = DependentViews(*catalog, pin.snapshot, std::nullopt);
    }
    for (const Block& block : config.tables) AddTable(block.name, &block, block.sources);
    for (const TableVersion& table : tables) {
      if (table.is_view() || FindBlock(config.tables, table.name) != nullptr) continue;
      const Definition definition = Definition::FromJson(table.definition);
      if (!definition.sources.empty()) AddTable(table.name, nullptr, definition.sources);
    }
    for (const Block& block : config.views) AddView(block.name, &block);
    for (const TableVersion& view : views) {
      if (view.is_plain_view() || FindBlock(config.views, view.name) != nullptr) continue;
      AddView(view.name, nullptr);
    }
    for (const Block& block : config.loads) {
      if (const auto every = Every(&block))
        Add("load", block.name, every, AfterInputs(&block, LoadIfChanged));
    }
    for (const Block& block : config.pushes) {
      if (const auto every = Every(&block)) Add("push", block.name, every, PushIfChanged);
    }
    return std::move(jobs_);
  }

  // After Plan.
  const std::vector<std::string>& unscheduled() const { return unscheduled_; }

 private:
  void AddTable(const std::string& name, const Block* block,
                const std::vector<SourceSpec>& sources) {
    const Options own = block != nullptr ? block->options : Options();
    if (own.Has("follow") ? own.Flag("follow")
                          : !own.Has("every") && std::ranges::any_of(sources, IsStreamOfServer)) {
      Add("table", name, std::nullopt, FollowTable);
      followed_.push_back(name);
    } else if (const auto every = Every(block)) {
      Add("table", name, every, SyncTableOnce);
    } else if (sources.front().address != files::kStandardInput) {
      unscheduled_.push_back(name);
    }
  }

  void AddView(const std::string& name, const Block* block) {
    const auto every = Every(block);
    Add("view", name, every.value_or(kViewCheck),
        AfterInputs(block, every ? RefreshView : CatchUpView));
  }

  // Timed tables need no waiting for: they take their turns first.
  Work AfterInputs(const Block* block, Work work) const {
    if (block == nullptr || followed_.empty()) return work;
    return [invocation = invocation_, block, work, followed = followed_](const JobContext& job) {
      AwaitFirstInputs(*invocation, *block, followed);
      work(job);
    };
  }

  std::optional<microseconds> Every(const Block* block) const {
    const bool own = block != nullptr && block->options.Has("every");
    const auto text = (own ? block->options : invocation_->options).Value("every");
    if (!text) return std::nullopt;
    // Its text may lack a variable's value. The job fails, and says so.
    return own && block->unusable ? std::chrono::hours(1) : ParseDuration(*text);
  }

  void Add(const char* kind, const std::string& name, std::optional<microseconds> every,
           const Work& work) {
    ScheduledJob job = {.kind = kind, .name = name, .every = every};
    job.run = [invocation = invocation_, job, work](const JobRun& run) {
      Run(*invocation, job, work, run);
    };
    jobs_.push_back(std::move(job));
  }

  std::shared_ptr<const Invocation> invocation_;
  std::vector<ScheduledJob> jobs_;
  std::vector<std::string> followed_;
  std::vector<std::string> unscheduled_;
};

}  // namespace

std::vector<ScheduledJob> PlanJobs(const std::shared_ptr<const Invocation>& invocation) {
  return Planner(invocation).Plan();
}

std::vector<std::string> UnscheduledTables(const Invocation& invocation) try {
  Planner planner(std::make_shared<const Invocation>(invocation));
  planner.Plan();
  return planner.unscheduled();
} catch (const Error&) {
  return {};  // The schedule reports it.
}

}  // namespace tarn
