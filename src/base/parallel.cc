#include "base/parallel.h"

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "base/daemon.h"
#include "base/interrupt.h"

namespace tarn {

void ParallelFor(size_t count, int threads, const std::function<void(size_t, int)>& work) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  size_t failed_index = count;

  const bool is_shielded = InterruptShield::IsUp();
  const auto run = [&](int worker) {
    std::optional<InterruptShield> shield;
    if (is_shielded) shield.emplace();
    for (size_t index = next++; index < count; index = next++) {
      try {
        ThrowIfInterrupted();
        work(index, worker);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  };

  std::vector<std::jthread> helpers;
  for (int worker = 1; worker < threads && std::cmp_less(worker, count); ++worker) {
    try {
      helpers.emplace_back(run, worker);
    } catch (const std::system_error&) {
      break;  // Shared hosts cap threads; those that started do all the work.
    }
  }
  run(0);
  helpers.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tarn
