#include "base/memory_guard.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "base/heap.h"
#include "base/memory_budget.h"
#include "base/memory_use.h"

namespace tarn {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

void Watch(int64_t most, const std::function<void()>& on_overrun) {
  constexpr int64_t kFastestBytesPerMillisecond = 8'000'000;
  constexpr int kRestPerTrim = 20;
  Clock::time_point next_trim;
  int64_t least = 0;  // Since the last trim.
  for (int64_t own = 0;; least = std::min(least, own)) {
    std::this_thread::sleep_for(
        milliseconds(std::clamp<int64_t>((most - own) / kFastestBytesPerMillisecond, 10, 500)));
    own = MemoryUse::Now().own;
    const Clock::time_point start = Clock::now();
    const bool is_due = own > std::max(most / 2, least + (most / 32)) && start >= next_trim;
    if (!is_due && (own <= most || !on_overrun)) continue;
    MakeHeapThrifty();
    ReleaseFreedMemory();
    next_trim = start + ((Clock::now() - start) * kRestPerTrim);
    least = own = MemoryUse::Now().own;
    if (own > most && on_overrun) return on_overrun();
  }
}

}  // namespace

void GuardMemory(int64_t limit, std::function<void()> on_overrun) {
#ifdef __SANITIZE_THREAD__
  on_overrun = nullptr;  // Most of the memory is the sanitizer's.
#endif
  // A signal must reach a thread whose wait it is meant to end.
  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &usual);
  try {
    std::thread(Watch, MostOwnBytes(limit), std::move(on_overrun)).detach();
  } catch (const std::system_error&) {
    // The host allows no more threads.
  }
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
}

}  // namespace tarn
