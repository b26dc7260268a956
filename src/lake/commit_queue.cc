#include "lake/commit_queue.h"

#include <chrono>
#include <utility>

namespace tarn {
namespace {

// Each keeps its lock open, and as many wait while one batch is committed.
constexpr size_t kBatch = 32;
constexpr std::chrono::milliseconds kPatience{100};

}  // namespace

CommitQueue::CommitQueue(const Lake& lake)
    : lake_(lake.paths(), lake.resources(), lake.file_system(), silence_),
      thread_([this](const std::stop_token& stop) {
        for (std::vector<Entry> batch; !(batch = TakeBatch(stop)).empty();) Commit(batch);
      }) {}

CommitQueue::Result CommitQueue::Add(std::unique_ptr<HeldTable> table, TableChange next) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return waiting_.size() < kBatch; });
  waiting_.push_back({.table = std::move(table), .next = std::move(next)});
  changed_.notify_all();
  return waiting_.back().result.get_future();
}

void CommitQueue::Hurry() {
  const std::scoped_lock lock(mutex_);
  hurries_ = !waiting_.empty();
  changed_.notify_all();
}

// Empty once there is none and `stop` is set.
std::vector<CommitQueue::Entry> CommitQueue::TakeBatch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return !waiting_.empty(); });
  changed_.wait_for(lock, stop, kPatience, [&] { return hurries_ || waiting_.size() == kBatch; });
  hurries_ = false;
  changed_.notify_all();
  return std::exchange(waiting_, {});
}

void CommitQueue::Commit(std::vector<Entry>& batch) {
  std::vector<HeldTable::Change> changes;
  for (Entry& entry : batch) {
    entry.table->MoveTo(lake_);
    entry.next.begins_snapshot = true;
    changes.push_back({.table = entry.table.get(), .next = std::move(entry.next)});
  }
  bool is_done = true;
  try {
    HeldTable::Commit(std::move(changes));
  } catch (const std::exception&) {
    is_done = false;
  }
  for (Entry& entry : batch) {
    std::optional<TableVersion> version = is_done ? entry.table->version() : std::nullopt;
    entry.table.reset();
    entry.result.set_value(std::move(version));
  }
}

}  // namespace tarn
