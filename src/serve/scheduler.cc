#include "serve/scheduler.h"

#include <algorithm>
#include <new>
#include <utility>

#include "base/calendar.h"
#include "base/interrupt.h"
#include "base/memory_budget.h"
#include "base/thread_interrupt.h"

namespace tarn {
namespace {

using namespace std::chrono_literals;
using std::chrono::microseconds;

// The least pause between two runs of a job, and the pause while another run holds its table.
constexpr microseconds kRest = 100ms;
constexpr microseconds kBusyRest = 1s;

microseconds BackOff(const JobState& state) {
  const microseconds longest = std::clamp<microseconds>(state.every.value_or(0s), 1min, 15min);
  return std::min<microseconds>(1s * (1 << std::min(state.retries - 1, 16)), longest);
}

std::optional<Error> Attempt(const std::function<void(const JobRun&)>& work, const JobRun& run) {
  try {
    work(run);
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(ErrorKind::kIo, "out of memory");
  } catch (const std::exception& error) {
    return Error(ErrorKind::kIo, std::string("unexpected failure: ") + error.what());
  }
}

void Recover(JobState& state) {
  state.retries = 0;
  state.error.reset();
}

}  // namespace

struct Scheduler::Entry {
  JobState state;
  std::function<void(const JobRun&)> run;
  Clock::time_point due;
  bool renewed = false;  // While it ran, so that it is due again at once.
};

Scheduler::Scheduler(const Resources& resources, FailureLog log)
    : resources_(resources), log_(std::move(log)), timer_([this](const std::stop_token& stop) {
        Work(stop, [](const Entry& entry) { return entry.state.every.has_value(); });
      }) {}

Scheduler::~Scheduler() {
  PassOnInterrupt(timer_);
  for (std::jthread& follower : followers_) {
    follower.request_stop();
    PassOnInterrupt(follower);
  }
}

void Scheduler::SetJobs(std::vector<ScheduledJob> jobs, bool afresh) {
  std::unique_lock lock(mutex_);
  const auto following = [&] {
    Entries found;
    std::ranges::copy_if(entries_, std::back_inserter(found),
                         [](const auto& entry) { return !entry->state.every; });
    return found;
  };
  const Entries followed = following();
  const int64_t share = Share().memory_bytes;
  const Entries before = std::exchange(entries_, {});
  const Clock::time_point now = Clock::now();
  for (ScheduledJob& job : jobs) {
    const auto known = std::ranges::find_if(before, [&](const auto& entry) {
      return entry->state.kind == job.kind && entry->state.name == job.name;
    });
    Entry& entry =
        *entries_.emplace_back(known != before.end() ? *known : std::make_shared<Entry>());
    if (known != before.end() && !afresh && entry.state.every == job.every) continue;
    entry.state.kind = std::move(job.kind);
    entry.state.name = std::move(job.name);
    entry.state.every = job.every;
    entry.run = std::move(job.run);
    entry.due = now;
    entry.renewed = true;
  }
  ++changes_;
  changed_.notify_all();

  const Entries to_follow = following();
  if (!afresh && to_follow == followed && Share().memory_bytes == share) return;
  lock.unlock();
  // Each starts again, with its new share.
  for (std::jthread& follower : followers_) follower.request_stop();
  for (const std::shared_ptr<Entry>& entry : to_follow) {
    followers_.emplace_back([this, entry](const std::stop_token& stop) {
      Work(stop, [&](const Entry& other) { return &other == entry.get(); });
    });
  }
  std::erase_if(followers_,
                [](std::jthread& one) { return one.get_stop_token().stop_requested(); });
}

std::vector<JobState> Scheduler::States() const {
  const std::scoped_lock lock(mutex_);
  std::vector<JobState> states;
  for (const std::shared_ptr<Entry>& entry : entries_) {
    JobState& state = states.emplace_back(entry->state);
    const auto wait = std::chrono::duration_cast<microseconds>(entry->due - Clock::now());
    if (!state.running) state.next_at = Now() + std::max<int64_t>(wait.count(), 0);
  }
  return states;
}

void Scheduler::Work(const std::stop_token& stop,
                     const std::function<bool(const Entry&)>& is_mine) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested() && !Interrupted()) {
    std::shared_ptr<Entry> next;
    for (const std::shared_ptr<Entry>& entry : entries_) {
      if (is_mine(*entry) && !entry->state.running && (!next || entry->due < next->due))
        next = entry;
    }
    const Clock::time_point due = next ? next->due : Clock::now() + 1h;
    if (due > Clock::now()) {
      changed_.wait_until(lock, stop, due, [&, seen = changes_] { return changes_ != seen; });
      continue;
    }
    try {
      Run(*next, stop, lock);
    } catch (const std::bad_alloc&) {
      // A query has taken all the memory, and is about to be refused.
      if (!lock) lock.lock();
      next->state.running = false;
      next->due = Clock::now() + kBusyRest;
    }
  }
}

void Scheduler::Run(Entry& entry, const std::stop_token& stop, std::unique_lock<std::mutex>& lock) {
  JobState& state = entry.state;
  const Clock::time_point start = Clock::now();
  const std::function<void(const JobRun&)> work = entry.run;
  const JobRun run = {.resources = Share(), .stop = stop, .caught_up = [&] {
                        const std::scoped_lock recovering(mutex_);
                        Recover(state);
                      }};
  entry.renewed = false;
  state.running = true;
  state.started_at = Now();
  lock.unlock();
  const std::optional<Error> error = Attempt(work, run);
  lock.lock();
  state.running = false;
  ++changes_;
  changed_.notify_all();
  if (Interrupted()) return;

  const bool busy = error && error->kind() == ErrorKind::kBusy;
  Clock::time_point due = Clock::now() + (busy ? kBusyRest : kRest);
  if (!busy) ++state.runs;
  if (!error) {
    Recover(state);
    due = std::max(due, start + state.every.value_or(0s));
  } else if (!busy) {
    ++state.failures;
    ++state.retries;
    state.error = error;
    due = Clock::now() + BackOff(state);
  }
  if (!entry.renewed) entry.due = due;
  if (!error || busy) return;
  const JobState failed = state;
  lock.unlock();
  log_(failed, BackOff(failed));
  lock.lock();
}

Resources Scheduler::Share() const {
  const auto follows = [](const auto& entry) { return !entry->state.every; };
  const int64_t followers = std::ranges::count_if(entries_, follows);
  const int64_t shares = followers + (followers < std::ssize(entries_) ? 1 : 0);
  return WithThreadsThatFit(
      {.threads = resources_.threads,
       .memory_bytes = resources_.memory_bytes / std::max<int64_t>(shares, 1)});
}

}  // namespace tarn
