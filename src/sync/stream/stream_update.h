#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lake/held_table.h"
#include "sync/rows/rejects.h"
#include "sync/stream/staged_batches.h"
#include "sync/stream/stream_plan.h"
#include "sync/table_update.h"

namespace tarn {

// Stages the next version of a table from the batches of its streams. It serves one commit.
class StreamUpdate {
 public:
  // With `replaces`, the table's files are another source's, and none stays.
  StreamUpdate(Lake& lake, HeldTable& table, StreamPlan& plan, Rejects& rejects, bool replaces);

  // Starts a shard, or starts it over.
  void BeginShard(const Shard& shard);
  void Add(StreamReader& reader, const StreamBatch& batch);
  void EndShard() { rejects_.EndShard(); }

  // REQUIRES: the plan has columns.
  StagedTable Finish();

 private:
  bool KeepsFormat(const TableLayout& layout) const;
  void UseLayout(TableLayout layout);
  void FinishShard(const Shard& shard, std::vector<EditedFile>& all);
  void RemoveCopies(const Shard& shard, StagedBatches& batches, FileSet& old);
  void DropPastRetention(FileSet& set);

  Lake& lake_;
  HeldTable& table_;
  StreamPlan& plan_;
  Rejects& rejects_;
  const bool replaces_;
  TableOptions old_options_;
  std::optional<FileFormat> format_;
  std::optional<PartitionFolders> folders_;
  std::map<std::string, StagedBatches> batches_;  // By shard.
  std::set<std::string> swapped_;                 // Shards whose old rows all go.
  const Shard* shard_ = nullptr;
  StagedTable staged_;
  int64_t deleted_ = 0;
  int64_t past_retention_ = 0;
};

}  // namespace tarn
