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
  explicit BatchQueue(int producers) : producers_(producers), room_(4 * producers) {}

  // Returns false once Stop was called.
  bool Put(int64_t first_row, int64_t count, Encoded encoded) {
    std::unique_lock lock(mutex_);
    changed_.wait(
        lock, [&] { return stopped_ || first_row == next_row_ || std::ssize(waiting_) < room_; });
    waiting_.try_emplace(first_row, count, std::move(encoded));
    changed_.notify_all();
    return !stopped_;
  }

  // A producer has nothing more to put.
  void Leave() {
    const std::scoped_lock lock(mutex_);
    --producers_;
    changed_.notify_all();
  }

  void Stop() {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
    changed_.notify_all();
  }

  // Nullopt at the end, and once Stop was called.
  std::optional<Encoded> Take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopped_ || producers_ == 0 || waiting_.contains(next_row_); });
    if (stopped_ || waiting_.empty()) return std::nullopt;
    auto node = waiting_.extract(waiting_.begin());
    next_row_ += node.mapped().first;
    changed_.notify_all();
    return std::move(node.mapped().second);
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int64_t, std::pair<int64_t, Encoded>> waiting_;
  int64_t next_row_ = 1;
  int producers_;
  int room_;
  bool stopped_ = false;
};

// For a target with one writer: other threads call `encode(batch)`, and one thread passes the
// results to `write` in the query's order. Returns only if every row was written.
template <typename Encode, typename Write>
void WriteInOrder(RowFeed& rows, int threads, const Encode& encode, const Write& write) {
  // More would only wait for the writer.
  constexpr int kMostEncoders = 3;
  const int encoders = std::min(threads - 1, kMostEncoders);
  if (encoders == 0) {
    while (const std::optional<LoadBatch> batch = rows.Next()) write(encode(*batch));
    return;
  }
  BatchQueue<decltype(encode(LoadBatch()))> queue(encoders);
  rows.Share(encoders + 1, [&](int worker) {
    try {
      if (worker == 0) {
        while (auto encoded = queue.Take()) write(*encoded);
        return;
      }
      while (const std::optional<LoadBatch> batch = rows.Next()) {
        if (!queue.Put(batch->first_row, batch->rows->num_rows(), encode(*batch))) break;
      }
      queue.Leave();
    } catch (...) {
      queue.Stop();
      throw;
    }
  });
}

}  // namespace tarn
