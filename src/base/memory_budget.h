#pragma once

#include <algorithm>
#include <cstdint>

#include "base/resources.h"

namespace tarn {

// Of --memory, the code of tarn and its libraries takes this much. The rest is for the work.
inline constexpr int64_t kProgramBytes = 64'000'000;

// The most that a process may have in RAM besides its code, under a --memory of `limit`. How much
// of the code is there is up to the kernel, which can always drop it.
inline int64_t MostOwnBytes(int64_t limit) { return (limit / 100 * 115) - (kProgramBytes / 2); }

// With no more threads than the memory has room for, but for a second one. Each may hold a row
// group in three forms, and one that was written with more memory has 16 MB.
inline Resources WithThreadsThatFit(Resources resources) {
  constexpr int64_t kThreadBytes = 48'000'000;
  const int64_t room = std::max<int64_t>(resources.memory_bytes / kThreadBytes, 2);
  resources.threads = static_cast<int>(std::min<int64_t>(resources.threads, room));
  return resources;
}

}  // namespace tarn
