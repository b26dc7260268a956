#pragma once

#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "lake/held_table.h"

namespace tarn {

// Commits tables on a thread of its own, a few dozen at a time, so that they share their waits for
// the disk. Each gets a snapshot, in order, and waits at most a tenth of a second for company.
class CommitQueue {
 public:
  // The table's new version. Nullopt if the commit failed, perhaps through another table's fault
  // and perhaps after it happened. Either way the table is no longer held.
  using Result = std::future<std::optional<TableVersion>>;

  // Throws std::system_error if it gets no thread. Its destructor commits those that wait.
  explicit CommitQueue(const Lake& lake);

  // Waits while the queue is full.
  Result Add(std::unique_ptr<HeldTable> table, TableChange next);
  // Says that no company is coming for those that wait.
  void Hurry();

 private:
  struct Entry {
    std::unique_ptr<HeldTable> table;
    TableChange next;
    std::promise<std::optional<TableVersion>> result;
  };

  std::vector<Entry> TakeBatch(const std::stop_token& stop);
  void Commit(std::vector<Entry>& batch);

  Progress silence_;
  Lake lake_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Entry> waiting_;
  bool hurries_ = false;
  std::jthread thread_;
};

}  // namespace tarn
