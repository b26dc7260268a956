#include "sync/stream/staged_batches.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "lake/file_limits.h"
#include "lake/rewrite.h"
#include "lake/table_writer.h"
#include "sync/plan/shard_readers.h"
#include "sync/rows/shaper.h"
#include "sync/stream/stream_plan.h"

namespace tarn {
namespace {

// Leaves the larger files alone, so that a row is not rewritten at each call.
void MergeSmaller(Stage& stage, const FileFormat& format, std::vector<EditedFile>& files) {
  std::vector<int64_t> sizes;
  for (const EditedFile& file : files) sizes.push_back(file.file.bytes);
  std::ranges::sort(sizes);
  const auto smaller = std::ranges::stable_partition(
      files, [&](const EditedFile& file) { return file.file.bytes > 2 * sizes[sizes.size() / 2]; });
  std::vector<EditedFile> inputs;
  std::ranges::move(smaller, std::back_inserter(inputs));
  files.erase(smaller.begin(), smaller.end());
  std::ranges::move(Unedited(RewriteFiles(stage, format, std::move(inputs), Merging::kAll)),
                    std::back_inserter(files));
}

}  // namespace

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
  Keep(format, WriteFiles(stage_, format, folders, shard_.Id(), batch.slices, read), rows_);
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
  Keep(format, WriteFiles(stage_, format, folders, shard_.Id(), deletions.size(), read),
       deletions_);
}

void StagedBatches::Keep(const FileFormat& format, std::vector<DataFile> files,
                         std::deque<FileSet>& sets) {
  const TableLayout& layout = format.layout();
  if (sets.empty() || sets.back().layout != layout)
    sets.push_back({.stage = &stage_, .layout = layout});
  std::vector<EditedFile>& all = sets.back().files;
  std::ranges::move(Unedited(std::move(files)), std::back_inserter(all));
  // Each batch has a file for each partition, and under a key no commit ends a long backlog.
  const int64_t room = RoomForFiles(stage_.resources, std::ssize(format.leaves())) / 8;
  if (std::ssize(all) <= room || all.size() <= 2 * files_after_merging_) return;
  MergeSmaller(stage_, format, all);
  files_after_merging_ = all.size();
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
