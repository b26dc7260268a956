#pragma once

#include <algorithm>
#include <chrono>
#include <functional>

#include "base/interrupt.h"

namespace tarn::postgres {

// Asks `is_done` ever less often. Returns false if `patience` ends first.
inline bool Await(std::chrono::steady_clock::duration patience,
                  const std::function<bool()>& is_done) {
  constexpr std::chrono::milliseconds kLongestPause(100);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (std::chrono::milliseconds pause(2); !is_done(); pause = std::min(2 * pause, kLongestPause)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    SleepUnlessInterrupted(pause);
    ThrowIfInterrupted();
  }
  return true;
}

}  // namespace tarn::postgres
