#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "cli/engine/serve/slot_lags.h"
#include "cli/invocation.h"
#include "serve/scheduler.h"

namespace tarn {

// The jobs of `tarn serve`, kept in step with tarn.toml and the lake. One thread may call Replan
// and Reload, which log their failures and leave the jobs as they were. Any may call Status.
class Schedule {
 public:
  // No job runs before the first Replan. All of them together keep to `resources`.
  Schedule(const Invocation& invocation, const Resources& resources);
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  ~Schedule();

  // Takes up the tables that other runs have added, and forgets those that they have dropped.
  void Replan();
  // Reads tarn.toml again, and makes every job due.
  void Reload();

  // The document of `tarn status --json`, with the jobs.
  std::string Status() const;

 private:
  Options first_options_;  // Of tarn.toml.
  mutable std::mutex mutex_;
  std::shared_ptr<const Invocation> invocation_;
  std::optional<Error> config_error_;
  std::string plan_error_;
  bool started_ = false;
  bool reloaded_ = false;
  SlotLags lags_;
  Scheduler scheduler_;
};

}  // namespace tarn
