#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace tarn {

// Calls `cancel` from a thread of its own, again and again, while an interrupt is pending or the
// time limit has passed. Once would not do: DuckDB forgets a cancellation when a statement starts.
class Watchdog {
 public:
  explicit Watchdog(std::function<void()> cancel);

  void SetTimeLimit(std::optional<std::chrono::microseconds> limit);
  // Throws kInterrupted or kQuery if there is a reason to cancel.
  void ThrowIfDue() const;

 private:
  bool TimeIsUp() const;
  void Watch(const std::stop_token& stop);

  std::function<void()> cancel_;
  mutable std::mutex mutex_;
  std::optional<std::chrono::microseconds> limit_;
  std::chrono::steady_clock::time_point start_;
  std::jthread thread_;
};

}  // namespace tarn
