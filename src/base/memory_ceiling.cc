#include "base/memory_ceiling.h"

#include <sys/resource.h>

#include <algorithm>

#include "base/memory_use.h"

namespace tarn {
namespace {

// What may be mapped even at the ceiling, as stacks and heaps are mapped long before they are used.
constexpr int64_t kLeastRoom = int64_t{256} << 20;

rlimit DataLimit() {
  rlimit limit = {};
  getrlimit(RLIMIT_DATA, &limit);
  return limit;
}

void SetDataLimit(uint64_t bytes) {
  const rlimit limit = {.rlim_cur = bytes, .rlim_max = DataLimit().rlim_max};
  setrlimit(RLIMIT_DATA, &limit);
}

}  // namespace

MemoryCeiling::MemoryCeiling(int64_t bytes) : bytes_(bytes), usual_limit_(DataLimit().rlim_cur) {}

void MemoryCeiling::Hold() {
  const std::scoped_lock lock(mutex_);
  if (holders_++ == 0) Limit(kLeastRoom);
}

void MemoryCeiling::Release() {
  const std::scoped_lock lock(mutex_);
  if (--holders_ == 0) SetDataLimit(usual_limit_);
}

void MemoryCeiling::Adjust() {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (holders_ == 0 || now - adjusted_ < std::chrono::milliseconds(10)) return;
  Limit(0);
}

// Linux limits only what is mapped, which includes stacks and freed memory that take no room. So
// the limit is what is mapped now, and the room that is left. This must not allocate.
void MemoryCeiling::Limit(int64_t least_room) {
  adjusted_ = std::chrono::steady_clock::now();
  const MemoryUse use = MemoryUse::Now();
  if (use.mapped == 0) return;
  const int64_t room = bytes_ + kLeastRoom - use.own;
  // Past the ceiling the limit stays where it is, and so leaves the others a little.
  if (room < kLeastRoom && least_room == 0) return;
  SetDataLimit(std::min<uint64_t>(use.mapped + std::max(room, least_room), usual_limit_));
}

}  // namespace tarn
