#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "serve/query_service.h"
#include "serve/turns.h"

namespace tarn {

// Hands an answer from the thread that computes it to the thread that sends it. The first holds a
// turn, and uses up the query's time, only while it is not too far ahead of the second.
class RunningQuery {
 public:
  RunningQuery(Turns& turns, const QueryLimits& limits) : turns_(&turns), limits_(limits) {}

  // For the thread that computes. `work` gets a sink; what it throws is thrown by Take. Returns
  // whether it succeeded.
  bool Compute(const std::function<void(const ByteSink&)>& work);

  // For the thread that sends. Replaces `piece` as Answer::Next does, and returns whether it is
  // the last.
  bool Take(std::string& piece, const std::function<bool()>& abandoned);

  // For any thread.
  void Cancel();
  bool MustStop() const { return cancelled_ || TimeIsUp(); }

 private:
  using Clock = std::chrono::steady_clock;

  void Put(std::string_view bytes);
  void TakeTurn(Clock::time_point give_up_at);
  void GiveTurnBack();
  bool TimeIsUp() const { return Clock::now() >= deadline_.load(); }
  void ThrowIfStopped() const;

  Turns* turns_;
  const QueryLimits limits_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<Clock::time_point> deadline_ = Clock::time_point::max();

  // The computing thread's own.
  bool has_turn_ = false;
  Clock::duration time_left_ = limits_.time;
  std::string filling_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> pieces_;
  bool ended_ = false;
  std::optional<Error> failure_;
};

}  // namespace tarn
