#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/source.h"
#include "lake/gather.h"
#include "lake/held_table.h"
#include "lake/partition_writer.h"
#include "sync/rows/row_matcher.h"
#include "sync/rows/superseded.h"
#include "sync/state/checkpoint.h"

namespace tarn {

// Keeps a table's bad rows in step with it: whatever of a shard is read again for the table is
// read again for its rejects, and both change in one commit.
class Rejects {
 public:
  // Holds the table of rejects if `wanted` or if it exists. Throws kLake if another has its name.
  Rejects(Lake& lake, const std::string& table, bool wanted);

  void Mend();

  // Starts an attempt at the sync over. A stream's bad rows have the columns `origin` besides.
  void Begin(const Checkpoint& checkpoint, std::span<const Column> origin = {});
  // Whether a shard had bad rows when the attempt began.
  bool HasRows(const Shard& shard) const { return shards_with_rows_.contains(shard.Id()); }
  // Starts a shard, perhaps again.
  void BeginShard(const Shard& shard, const Rereading& rereading);
  // Any thread may call.
  void Add(std::vector<BadRow> rows, std::shared_ptr<arrow::RecordBatch> origins = nullptr);
  void EndShard();
  // Lets `edit` remove some of a shard's bad rows, old or new. REQUIRES: no shard is being read.
  void EditFiles(const Shard& shard, const std::function<void(FileSet&)>& edit);

  // Returns the change to commit, if there is one.
  std::optional<HeldTable::Change> Finish();
  // After Finish: how many rows are new, and how many it holds in all.
  int64_t added() const { return added_; }
  int64_t total() const { return total_; }
  // Where one of the new rows is, and why it is bad.
  const std::string& example() const { return example_; }

 private:
  void WritePending();

  std::string table_;
  std::optional<HeldTable> held_;
  std::optional<FileFormat> format_;
  std::map<std::string, std::vector<EditedFile>> files_;  // By shard.
  std::set<std::string> shards_with_rows_;
  int64_t added_ = 0;
  int64_t total_ = 0;
  std::string example_;

  // Of the shard that is being read.
  Shard shard_;
  std::optional<RowMatcher> matcher_;
  std::optional<PartitionWriter> writer_;
  std::mutex mutex_;
  std::vector<BadRow> pending_;
  RowRuns pending_origins_;
  size_t pending_bytes_ = 0;
};

}  // namespace tarn
