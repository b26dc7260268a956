#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace tarn {

// Calls `cancel` from a thread of its own, again and again, while an interrupt is pending, the time
// limit has passed or `must_stop`, if given, says so. Once would not do: DuckDB forgets a
// cancellation when a statement starts.
class Watchdog {
 public:
  Watchdog(std::function<void()> cancel, std::function<bool()> must_stop);

  void SetTimeLimit(std::optional<std::chrono::microseconds> limit);
  // Throws kInterrupted or kQuery if there is a reason to cancel.
  void ThrowIfDue() const;

 private:
  bool TimeIsUp() const;
  void Watch(const std::stop_token& stop);

  std::function<void()> cancel_;
  std::function<bool()> must_stop_;
  mutable std::mutex mutex_;
  std::optional<std::chrono::microseconds> limit_;
  std::chrono::steady_clock::time_point start_;
  std::jthread thread_;
};

}  // namespace tarn
