#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

namespace tarn {

// While it is held, an allocation by any thread fails if it would take the process's resident
// memory 256 MB past a ceiling. This stops work that counts only part of what it allocates, before
// the kernel ends the process. A process may have one. Any thread may call it.
class MemoryCeiling {
 public:
  explicit MemoryCeiling(int64_t bytes);

  // Calls pair up, and may overlap.
  void Hold();
  void Release();
  // A holder calls this every few hundredths of a second.
  void Adjust();

 private:
  void Limit(int64_t least_room);

  const int64_t bytes_;
  uint64_t usual_limit_ = 0;
  std::mutex mutex_;
  int holders_ = 0;
  std::chrono::steady_clock::time_point adjusted_;
};

}  // namespace tarn
