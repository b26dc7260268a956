#include "cli/engine/serve/schedule.h"

#include <fmt/format.h>

#include <utility>

#include "base/units.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/engine/job.h"
#include "cli/engine/serve/scheduled_jobs.h"
#include "cli/engine/serve/serve_log.h"
#include "cli/json.h"
#include "cli/serve_notes.h"

namespace tarn {
namespace {

void LogFailure(const JobState& job, std::chrono::microseconds rest) {
  Error error = *job.error;
  error.AddContext(fmt::format("{} '{}' failed, and is tried again in {} s", job.kind, job.name,
                               std::chrono::duration_cast<std::chrono::seconds>(rest).count()));
  LogError(std::move(error));
}

Json ToJson(const JobState& job) {
  const std::chrono::duration<double> every = job.every.value_or(std::chrono::seconds(0));
  return Json::Object({{"kind", job.kind}, {"name", job.name}})
      .Add("every_seconds", job.every ? Json(every.count()) : nullptr)
      .Add("running", job.running)
      .Add("started_at", Json::Instant(job.started_at))
      .Add("next_at", Json::Instant(job.next_at))
      .Add("runs", job.runs)
      .Add("failures", job.failures)
      .Add("retries", job.retries)
      .Add("error", job.error);
}

// The lags need the passwords of tarn.toml, though no job may have run.
std::shared_ptr<const Invocation> Adopt(const Invocation& invocation) {
  KeepPasswords(invocation);
  return std::make_shared<Invocation>(invocation);
}

}  // namespace

Schedule::Schedule(const Invocation& invocation, const Resources& resources)
    : first_options_(invocation.config.options),
      invocation_(Adopt(invocation)),
      lags_(invocation.lake, resources),
      scheduler_(resources, LogFailure) {}

// Nothing else would take a note back once its block is mended.
Schedule::~Schedule() {
  if (started_) RemoveNotes(invocation_->lake);
}

void Schedule::Replan() {
  try {
    std::vector<ScheduledJob> jobs = PlanJobs(invocation_);
    if (!std::exchange(started_, true) || reloaded_)
      StartNotes(invocation_->lake, invocation_->options.Value("every"));
    scheduler_.SetJobs(std::move(jobs), std::exchange(reloaded_, false));
    plan_error_.clear();
  } catch (const Error& error) {
    if (std::exchange(plan_error_, error.what()) != error.what()) LogError(error);
  }
}

void Schedule::Reload() {
  Invocation next = *invocation_;
  try {
    next.config = LoadConfig(next.options.Value("config"));
    for (const char* name : {"lake", "threads", "memory"}) {
      if (next.options.Has(name) || next.config.options.Value(name) == first_options_.Value(name)) {
        continue;
      }
      throw Error(ErrorKind::kUsage, fmt::format("'{}' cannot change while tarn serves", name))
          .WithHint("restart it");
    }
  } catch (Error& error) {
    const std::scoped_lock lock(mutex_);
    config_error_ = error;
    error.AddContext("keeping the old settings");
    return LogError(error);
  }
  {
    const std::scoped_lock lock(mutex_);
    invocation_ = Adopt(next);
    config_error_.reset();
  }
  reloaded_ = true;
  Replan();
  LogLine(next, "reloaded the settings");
}

std::string Schedule::Status() const {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Invocation> invocation = invocation_;
  const std::optional<Error> config_error = config_error_;
  lock.unlock();

  bool well = !config_error;
  std::vector<Json> jobs;
  for (const JobState& job : scheduler_.States()) {
    jobs.push_back(ToJson(job));
    well = well && !job.error;
  }
  const auto lag = [&](const Catalog&, const TableVersion& table) { return lags_.Of(table.name); };
  Json status = StatusDocument(*invocation, lag, well);
  return status.Add("jobs", jobs).Add("config_error", config_error).text() + "\n";
}

}  // namespace tarn
