#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/resources.h"

namespace tarn {

// What one run of a job is given.
struct JobRun {
  Resources resources;
  // A job that follows returns once this asks it to, and calls `caught_up` when it is in order.
  std::stop_token stop;
  std::function<void()> caught_up;
};

struct ScheduledJob {
  std::string kind;  // "table", "view", "load" or "push".
  std::string name;
  std::optional<std::chrono::microseconds> every;  // Without it, the job follows its source.
  // It fails by throwing. kBusy is no failure: another run is doing its work.
  std::function<void(const JobRun&)> run;
};

struct JobState {
  std::string kind;
  std::string name;
  std::optional<std::chrono::microseconds> every;
  bool running = false;
  int64_t runs = 0;
  int64_t failures = 0;
  std::optional<int64_t> started_at;
  std::optional<int64_t> next_at;
  // These two are of the failures since the last success.
  int retries = 0;
  std::optional<Error> error;
};

// Runs jobs on threads of its own. Those with an `every` take turns, so that each has the whole of
// one share of the memory; each that follows has a thread and a share to itself. No job runs twice
// at once. A failed job is tried again after 1 s, 2 s, 4 s and so on.
// One thread may call SetJobs, and any may call States.
class Scheduler {
 public:
  // Called on a job's thread, with the time until the next try.
  using FailureLog = std::function<void(const JobState&, std::chrono::microseconds)>;

  Scheduler(const Resources& resources, FailureLog log);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  // Waits for the runs under way, which an interrupt cuts short.
  ~Scheduler();

  // A new job is due at once, in the given order. One that is known by kind and name keeps its
  // counts, and also its time and its `run` unless `afresh`. A run under way ends first.
  void SetJobs(std::vector<ScheduledJob> jobs, bool afresh);
  std::vector<JobState> States() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry;
  using Entries = std::vector<std::shared_ptr<Entry>>;

  // Runs the jobs that `is_mine` picks as they fall due.
  void Work(const std::stop_token& stop, const std::function<bool(const Entry&)>& is_mine);
  void Run(Entry& entry, const std::stop_token& stop, std::unique_lock<std::mutex>& lock);
  Resources Share() const;

  Resources resources_;
  FailureLog log_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  int64_t changes_ = 0;
  Entries entries_;
  std::vector<std::jthread> followers_;
  std::jthread timer_;
};

}  // namespace tarn
