#pragma once

#include <arrow/record_batch.h>

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "connectors/target.h"

namespace tarn {

// Hands encoded batches from any threads to one, in the query's order.
template <typename Encoded>
class BatchQueue {
 public:
  // A producer puts batches between these two calls.
  void Enter() {
    Change([&] { ++producers_; });
  }
  void Leave() {
    Change([&] { --producers_; });
  }
  void Stop() {
    Change([&] { stopped_ = true; });
  }

  void Put(const LoadBatch& batch, Encoded encoded) {
    Change(
        [&] { waiting_.try_emplace(batch.first_row, batch.rows->num_rows(), std::move(encoded)); });
  }

  // Returns false once Stop was called.
  bool WaitForRoom() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopped_ || waiting_.size() < kRoom; });
    return !stopped_;
  }

  // Nullopt once no producer is left to put the next batch, or Stop was called.
  std::optional<Encoded> Take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock,
                  [&] { return stopped_ || producers_ == 0 || waiting_.contains(next_row_); });
    auto node = waiting_.extract(next_row_);
    if (stopped_ || !node) return std::nullopt;
    next_row_ += node.mapped().first;
    changed_.notify_all();
    return std::move(node.mapped().second);
  }

  bool stopped() {
    const std::scoped_lock lock(mutex_);
    return stopped_;
  }

 private:
  static constexpr size_t kRoom = 4;

  template <typename Action>
  void Change(const Action& action) {
    const std::scoped_lock lock(mutex_);
    action();
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int64_t, std::pair<int64_t, Encoded>> waiting_;
  int64_t next_row_ = 1;
  int producers_ = 0;
  bool stopped_ = false;
};

// For a target with one writer: threads call `encode(batch)`, and one of them passes the results
// to `write` in the query's order. Returns only if every row was written.
template <typename Encode, typename Write>
void WriteInOrder(RowFeed& rows, int threads, const Encode& encode, const Write& write) {
  BatchQueue<std::decay_t<decltype(encode(LoadBatch()))>> queue;
  const auto produce = [&] {
    const std::optional<LoadBatch> batch = rows.Next();
    if (batch) queue.Put(*batch, encode(*batch));
    return batch.has_value();
  };
  // More would only wait for the writer.
  constexpr int kMostThreads = 4;
  rows.Share(std::min(threads, kMostThreads), [&](int worker) {
    try {
      if (worker > 0) {
        queue.Enter();
        while (queue.WaitForRoom() && produce()) {
        }
        return queue.Leave();
      }
      // The writer feeds itself while no other thread does.
      for (bool more = true; more && !queue.stopped();) {
        more = produce();
        while (auto encoded = queue.Take()) write(*encoded);
      }
    } catch (...) {
      queue.Stop();
      throw;
    }
  });
}

}  // namespace tarn
