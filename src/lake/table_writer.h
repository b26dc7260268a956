#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "lake/draft.h"
#include "lake/parquet/file_format.h"
#include "lake/partition_folders.h"
#include "lake/rows.h"
#include "lake/stage.h"

namespace tarn {

using RowSink = std::function<void(Rows)>;

// Passes the rows of one slice to the sink, in order. `worker` names the calling thread.
using SliceReader = std::function<void(size_t slice, int worker, const RowSink& sink)>;

// Lets a long write be saved now and then.
struct DraftKeeper {
  // Asked between slices. A draft cuts row groups short: see PartitionBuffers::RowsPerDrainedGroup.
  std::function<bool(const std::function<int64_t()>& rows_per_group)> is_due;
  // Gets files that hold just the rows of the slices read so far; none is being read.
  std::function<void(std::vector<DraftFile> files)> save;
};

// Reads `slices` in parallel and writes their rows, which have all of the layout's columns, to new
// files of one shard: one per partition, split near kFileBytes. Within a partition, rows keep the
// order of the slices. Memory and open files are bounded however the rows are scattered.
std::vector<DataFile> WriteFiles(Stage& stage, const FileFormat& format, PartitionFolders& folders,
                                 const std::string& shard, size_t slices, const SliceReader& read,
                                 const DraftKeeper* keeper = nullptr);

}  // namespace tarn
