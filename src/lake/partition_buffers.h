#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "lake/gather.h"
#include "lake/partition_folders.h"
#include "lake/partition_writer.h"
#include "lake/row_hash.h"
#include "lake/scatter.h"
#include "lake/spill.h"

namespace tarn {

// Holds rows by partition, and decides when each partition's rows leave memory and how:
//   - as a row group, once they fill one, or once the source has moved on to other partitions;
//   - all at once when memory is full: as a row group if they are enough, else to the spill file.
// It does no I/O, and its decisions depend only on the order of the rows. Not thread-safe.
class PartitionBuffers {
 public:
  // Where a partition's jobs put their rows. They take turns at it.
  struct Output {
    PartitionWriter writer;
    Spill::Chain spilled;
    int64_t turn = 0;
    std::vector<DataFile> files;  // Set by the last job.
  };

  struct Job {
    Output* output = nullptr;
    int64_t turn = 0;
    RowRuns rows;
    bool spills = false;
    bool takes_spilled = false;  // The spilled rows go first in its row group.
    bool is_last = false;
  };

  PartitionBuffers(Stage& stage, const FileFormat& format, PartitionFolders& folders,
                   std::string shard, int64_t memory_bytes);

  // These add to `jobs`.
  void Add(const ScatteredRows& batch, std::deque<Job>& jobs);
  void Finish(std::deque<Job>& jobs);

  // Sends every row that is held or spilled to its file.
  void Drain(std::deque<Job>& jobs);
  // The rows added since it last ran, for each row group that it would cut short.
  int64_t RowsPerDrainedGroup() const;

  // REQUIRES: all jobs are done.
  std::vector<DraftFile> Drafts() const;
  std::vector<DataFile> TakeFiles();

 private:
  struct Partition {
    Output output;
    int64_t jobs = 0;
    RowRuns rows;
    int64_t bytes = 0;
    int64_t spilled_rows = 0;
    int64_t spilled_bytes = 0;
    std::vector<std::shared_ptr<void>> holds;  // One for each batch that `rows` keeps alive.
    int64_t last_added = 0;                    // As `added_bytes_` then stood.
  };

  Partition& Find(const ScatteredRows& batch, size_t part);
  void FlushIdle(std::deque<Job>& jobs);
  void FlushAll(std::deque<Job>& jobs);
  static Job& Flush(Partition& partition, bool spill, std::deque<Job>& jobs);

  Stage& stage_;
  const FileFormat& format_;
  PartitionFolders& folders_;
  const std::string shard_;
  const int64_t memory_bytes_;
  const int64_t group_bytes_;

  int64_t held_bytes_ = 0;
  int64_t added_bytes_ = 0;
  int64_t last_idle_check_ = 0;
  int64_t rows_since_drain_ = 0;
  std::deque<Partition> partitions_;
  std::unordered_map<Hash128, Partition*, LowBits> by_key_;
};

}  // namespace tarn
