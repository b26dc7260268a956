#include "sql/watchdog.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "base/units.h"

namespace tarn {

Watchdog::Watchdog(std::function<void()> cancel, std::function<bool()> must_stop)
    : cancel_(std::move(cancel)),
      must_stop_(std::move(must_stop)),
      thread_([this](const std::stop_token& stop) { Watch(stop); }) {}

void Watchdog::SetTimeLimit(std::optional<std::chrono::microseconds> limit) {
  const std::scoped_lock lock(mutex_);
  limit_ = limit;
  start_ = std::chrono::steady_clock::now();
}

void Watchdog::ThrowIfDue() const {
  ThrowIfInterrupted();
  if (must_stop_ && must_stop_()) throw Error(ErrorKind::kInterrupted, "the query was cancelled");
  const std::scoped_lock lock(mutex_);
  if (!limit_ || !TimeIsUp()) return;
  throw Error(ErrorKind::kQuery, "the query timed out after " + FormatDuration(*limit_))
      .WithHint("narrow it, or raise --timeout");
}

bool Watchdog::TimeIsUp() const {
  const auto spent = std::chrono::steady_clock::now() - start_;
  return limit_ && std::chrono::duration_cast<std::chrono::microseconds>(spent) >= *limit_;
}

void Watchdog::Watch(const std::stop_token& stop) {
  std::condition_variable_any sleeper;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    if (Interrupted() || TimeIsUp() || (must_stop_ && must_stop_())) cancel_();
    sleeper.wait_for(lock, stop, std::chrono::milliseconds(20), [] { return false; });
  }
}

}  // namespace tarn
