#include "sync/stream/staged_batches.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "lake/table_writer.h"
#include "sync/plan/shard_readers.h"
#include "sync/rows/shaper.h"
#include "sync/stream/stream_plan.h"

namespace tarn {

void StagedBatches::Add(StreamReader& reader, const StreamBatch& batch, const FileFormat& format,
                        PartitionFolders& folders, const std::function<void(StreamRows&)>& hear) {
  if (batch.slices == 0) return;
  // A row that is past --retain still replaces an earlier one, so it leaves later.
  const Shaper shaper(PlainColumns(batch.columns), format.layout(), options_, shard_.constants,
                      std::nullopt);
  std::mutex mutex;
  std::vector<Rows> deletions;
  const auto read = [&](size_t slice, int worker, const RowSink& sink) {
    reader.Read(slice, worker, [&](StreamRows part) {
      hear(part);
      if (options_.key.empty()) std::ranges::fill(part.rows.positions, kOnlyInLake);
      if (!part.rows.positions.empty()) sink(shaper.Shape(std::move(part.rows)));
      if (part.deletions.positions.empty() || options_.keep_deleted) return;
      const std::scoped_lock lock(mutex);
      deletions.push_back(std::move(part.deletions));
    });
  };
  Keep(format.layout(), WriteFiles(stage_, format, folders, shard_.Id(), batch.slices, read),
       rows_);
  if (!deletions.empty()) AddDeletions(std::move(deletions), format.layout());
}

void StagedBatches::AddDeletions(std::vector<Rows> deletions, const TableLayout& layout) {
  const std::vector<std::string> names = deletions[0].values->schema()->field_names();
  const FileFormat format({.columns = ColumnsNamed(layout, names)}, {});
  const Shaper shaper(format.layout().columns, format.layout(), {}, {}, std::nullopt);
  PartitionFolders folders(format.layout(), {});
  const auto read = [&](size_t i, int, const RowSink& sink) {
    sink(shaper.Shape(std::move(deletions[i])));
  };
  Keep(format.layout(), WriteFiles(stage_, format, folders, shard_.Id(), deletions.size(), read),
       deletions_);
}

void StagedBatches::Keep(const TableLayout& layout, std::vector<DataFile> files,
                         std::deque<FileSet>& sets) {
  if (sets.empty() || sets.back().layout != layout)
    sets.push_back({.stage = &stage_, .layout = layout});
  std::ranges::move(Unedited(std::move(files)), std::back_inserter(sets.back().files));
}

int64_t StagedBatches::KeepLast(const TableLayout& layout,
                                std::span<const std::string> deletion_key, FileSet& old) {
  if (options_.key.empty()) return 0;
  std::vector<FileSet*> all = rows();
  all.push_back(&old);
  RemoveSuperseded(ColumnsNamed(layout, options_.key), rows(), all);
  return RemoveSuperseded(ColumnsNamed(layout, deletion_key), Pointers(deletions_), all);
}

std::vector<FileSet*> StagedBatches::Pointers(std::deque<FileSet>& sets) {
  std::vector<FileSet*> pointers;
  for (FileSet& set : sets) pointers.push_back(&set);
  return pointers;
}

}  // namespace tarn
