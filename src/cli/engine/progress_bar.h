#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

#include "base/progress.h"

namespace tarn {

// Redraws one line of standard error, if that is a terminal. Call End before writing anything else.
class ProgressBar : public Progress {
 public:
  // A stage that ends within `delay` is never drawn.
  ProgressBar(bool quiet, std::chrono::milliseconds delay);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() override { ProgressBar::End(); }

  void Begin(std::string_view label, int64_t work) override;
  void Advance(int64_t work, int64_t rows) override;
  void End() override;

 private:
  using Clock = std::chrono::steady_clock;

  void Draw(Clock::time_point now);
  void Erase();

  bool enabled_;
  std::chrono::milliseconds delay_;
  std::mutex mutex_;
  std::string label_;
  int64_t total_ = 0;
  int64_t done_ = 0;
  int64_t rows_ = 0;
  Clock::time_point start_;
  Clock::time_point next_draw_ = Clock::time_point::max();
  bool drawn_ = false;
};

}  // namespace tarn
