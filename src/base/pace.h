#pragma once

#include <algorithm>
#include <chrono>

// How --follow spaces out the work that it repeats: syncs, refreshes, loads and pushes.
namespace tarn {

// Small changes are taken up in every round, as this much of a run earns no rest.
inline constexpr double kFreeSeconds = 0.5;
inline constexpr std::chrono::seconds kRestAfterFailure{10};

// When work that has just cost `seconds` is due again. Costly work so gets a quarter of the time.
inline std::chrono::steady_clock::time_point DueAfter(double seconds) {
  const std::chrono::duration<double> rest(3 * std::max(seconds, 0.0));
  return std::chrono::steady_clock::now() +
         std::chrono::duration_cast<std::chrono::steady_clock::duration>(rest);
}

}  // namespace tarn
