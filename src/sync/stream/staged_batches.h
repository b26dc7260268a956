#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "connectors/stream.h"
#include "lake/parquet/file_format.h"
#include "lake/partition_folders.h"
#include "sync/plan/shards.h"
#include "sync/rows/superseded.h"
#include "sync/table_options.h"

namespace tarn {

// One shard's batches since the last commit, in files of the layout that each came with.
class StagedBatches {
 public:
  // The arguments must outlive it.
  StagedBatches(Stage& stage, const TableOptions& options, const Shard& shard)
      : stage_(stage), options_(options), shard_(shard) {}

  // Reads the reader's last batch. `hear` sees each part of it first, from any thread, and may take
  // its bad rows.
  void Add(StreamReader& reader, const StreamBatch& batch, const FileFormat& format,
           PartitionFolders& folders, const std::function<void(StreamRows&)>& hear);

  // Under a key, edits these rows and `old` so that only the last of each key stays, unless it was
  // deleted. Returns how many of `old` were deleted, and not replaced.
  int64_t KeepLast(const TableLayout& layout, std::span<const std::string> deletion_key,
                   FileSet& old);

  std::vector<FileSet*> rows() { return Pointers(rows_); }

 private:
  static std::vector<FileSet*> Pointers(std::deque<FileSet>& sets);
  void AddDeletions(std::vector<Rows> deletions, const TableLayout& layout);
  void Keep(const FileFormat& format, std::vector<DataFile> files, std::deque<FileSet>& sets);

  Stage& stage_;
  const TableOptions& options_;
  const Shard& shard_;
  std::deque<FileSet> rows_;
  std::deque<FileSet> deletions_;  // No commit lists them.
  size_t files_after_merging_ = 0;
};

}  // namespace tarn
