#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "lake/held_table.h"
#include "lake/parquet/file_format.h"
#include "lake/partition_folders.h"
#include "sync/plan/blueprint.h"
#include "sync/rows/committed_stats.h"
#include "sync/rows/keys.h"
#include "sync/rows/rejects.h"
#include "sync/tracking/shard_change.h"
#include "sync/tracking/trackers.h"

namespace tarn {

class Spread;

// Thrown once the blueprint has changed under an update, which must start over.
struct LayoutMoved : std::exception {};

// The next version of a table, staged.
struct StagedTable {
  std::vector<DataFile> files;
  Checkpoint checkpoint;
  std::string stamps;
  bool afresh = false;  // If so, the counts that follow say nothing of the change.
  int64_t rows_added = 0;
  int64_t rows_removed = 0;
  std::vector<std::string> notes;
};

// One attempt at staging a table as a blueprint has it. It may throw TypeMisfit, SchemaMoved or
// LayoutMoved, which ask for another.
class TableUpdate {
 public:
  // `stamps` are those of the last sync.
  TableUpdate(Lake& lake, HeldTable& table, Blueprint& blueprint, Rejects& rejects,
              Trackers& trackers, std::string stamps);

  StagedTable Run();

 private:
  // The two halves of one shard's change.
  struct ShardFiles {
    std::vector<EditedFile> old;  // In the recorded layout.
    std::vector<DataFile> written;
  };

  std::map<std::string, std::vector<DataFile>> RetainedFiles();
  ShardFiles SyncShard(ShardCheckpoint& shard, const std::vector<DataFile>& files);
  std::vector<DataFile> Read(TableReader& reader, const ShardCheckpoint& shard, ShardChange& change,
                             Tracker& tracker, RowMatcher& matcher);
  std::vector<DataFile> ReadByCrew(Spread& spread, const ShardCheckpoint& shard,
                                   ShardChange& change, Tracker& tracker);
  void Settle(const ShardCheckpoint& shard, const Rereading& rereading, Tracker& tracker,
              ShardFiles& files);
  std::string Recipe(const TableReader& reader, const ShardCheckpoint& shard) const;
  void DropDamaged(std::vector<EditedFile>& files);
  std::vector<DataFile> Carry(const Shard& shard, std::vector<EditedFile> files);
  void AddNotes();

  Lake& lake_;
  HeldTable& table_;
  Blueprint& blueprint_;
  Rejects& rejects_;
  Trackers& trackers_;
  const std::string old_stamps_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const bool keeps_format_;
  const FileFormat format_;
  PartitionFolders folders_;

  StagedTable staged_;
  CommittedStats old_stats_;
  KeyCounts key_counts_;
  int64_t rows_past_retention_ = 0;
};

}  // namespace tarn
