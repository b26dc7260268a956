#include "sync/tracking/resumption.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/hash.h"
#include "base/parallel.h"
#include "lake/copied_file.h"
#include "lake/draft.h"
#include "lake/rewrite.h"
#include "lake/value_text.h"

namespace tarn {
namespace {

using std::chrono::seconds;

// A draft is saved this often at most. It waits, but not past kLongestGap, until the row groups
// that it cuts short would be of a fair size.
constexpr seconds kShortestGap(4);
constexpr seconds kLongestGap(120);
constexpr int64_t kFairGroupRows = 16'384;

std::vector<DataFile> WithoutRanges(Stage& stage, const FileFormat& format,
                                    std::vector<DataFile> files, std::span<const Interval> stale) {
  if (stale.empty()) return files;
  std::vector<EditedFile> edited = Unedited(std::move(files));
  ParallelFor(edited.size(), stage.resources.threads, [&](size_t i, int) {
    for (const Piece& piece : PiecesOf({.file = edited[i].file})) {
      if (!Overlaps(stale, piece.positions.bounds)) continue;
      for (int64_t row = piece.first_row;
           const Position position : LoadPositions(stage.positions_folder, piece.positions)) {
        if (Overlaps(stale, {.first = position, .last = position}))
          edited[i].Edit(row, std::nullopt);
        ++row;
      }
    }
  });
  return RewriteFiles(stage, format, std::move(edited), Merging::kNone);
}

std::vector<DraftFile> Finished(std::span<const DataFile> files) {
  std::vector<DraftFile> finished;
  for (const DataFile& file : files) finished.push_back({.file = file});
  return finished;
}

// Throws kData for a value that is not of its key's type.
PartitionValues Respelled(const TableLayout& layout, PartitionValues values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const DataType& type = layout.columns[layout.partition_keys[i]].type;
    values[i] = ValueText(type, *RepeatValue(type, values[i], 1), 0);
  }
  return values;
}

}  // namespace

Resumption::Resumption(Stage& stage, const FileFormat& format, size_t most_ranges,
                       std::string shard, std::string recipe, Clock::time_point start)
    : stage_(stage),
      format_(format),
      most_ranges_(most_ranges),
      shard_(std::move(shard)),
      recipe_(std::move(recipe)),
      start_(start),
      last_saved_(Clock::now()),
      written_(most_ranges),
      spoiled_(most_ranges) {}

int64_t Resumption::Resume(TableReader& reader, PartitionFolders& folders, ShardChange& change) {
  std::optional<Draft> draft =
      recipe_.empty() ? std::nullopt : LoadDraft(stage_, format_, shard_, recipe_);
  if (!draft) return 0;
  DecodeRanges(std::exchange(draft->state, {}), written_);
  std::vector<Range> saved = written_.Take();
  change.ranges = reader.Fingerprint(saved);
  if (!change.ranges) return 0;
  RangeDifference difference = RangeDifference::Of(*change.ranges, saved);
  change.changed = std::move(difference.changed);
  std::erase_if(saved,
                [&](const Range& range) { return Overlaps(difference.stale, range.positions); });
  written_.Add(std::move(saved));
  resumed_files_ = WithoutRanges(stage_, format_, std::move(draft->files), difference.stale);
  folders.Adopt(resumed_files_);
  int64_t rows = 0;
  for (const DataFile& file : resumed_files_) rows += file.rows;
  return rows;
}

void Resumption::CopyOriginals(FileReader& reader, PartitionFolders& folders, ShardChange& change,
                               Progress& progress) {
  constexpr size_t kFilesBetweenDrafts = 64;
  constexpr int kFilesAtOnce = 8;  // Each mostly waits.
  const std::vector<Range> all = change.ranges ? *change.ranges : *reader.Fingerprint({});
  const auto originals = reader.Originals(change.changed ? *change.changed : all, format_.layout());
  if (originals.empty()) return;
  progress.Begin("copying pushed files", std::ssize(originals));
  for (size_t first = 0; first < originals.size(); first += kFilesBetweenDrafts) {
    std::vector<std::optional<DataFile>> files;
    for (size_t i = first; i < std::min(first + kFilesBetweenDrafts, originals.size()); ++i) {
      const PartitionValues partition = Respelled(format_.layout(), originals[i].partition);
      files.emplace_back(
          DataFile{.path = JoinPath(folders.FolderOf(partition), UniqueName() + ".data"),
                   .partition = partition,
                   .shard = shard_});
    }
    ParallelFor(files.size(), kFilesAtOnce, [&](size_t i, int) {
      const FileReader::Original& original = originals[first + i];
      files[i] = StageCopy(stage_, format_, reader.Fetch(original), *files[i],
                           original.range.positions.first);
      progress.Advance(1, files[i] ? files[i]->rows : 0);
    });
    for (size_t i = 0; i < files.size(); ++i) {
      if (!files[i]) continue;
      resumed_files_.push_back(std::move(*files[i]));
      written_.Add({originals[first + i].range});
    }
    if (!recipe_.empty() && IsDue([] { return kFairGroupRows; })) Save(Finished(resumed_files_));
  }
  change.changed = RangesNotIn(all, written_.Copy());
  change.ranges = all;
}

std::vector<DataFile> Resumption::Write(PartitionFolders& folders, size_t slices,
                                        const Reader& read, ShardChange& change) {
  const DraftKeeper keeper = {.is_due = std::bind_front(&Resumption::IsDue, this),
                              .save = [&](std::vector<DraftFile> files) {
                                for (const DataFile& file : resumed_files_)
                                  files.push_back({.file = file});
                                Save(std::move(files));
                              }};
  std::vector<DataFile> files = WriteFiles(
      stage_, format_, folders, shard_, slices,
      [&](size_t slice, int worker, const RowSink& sink) {
        SliceResult result = read(slice, worker, sink);
        if (result.has_bad_rows) {
          std::vector<Range> marks = result.ranges;
          for (Range& mark : marks) mark.fingerprint = 1;
          spoiled_.Add(std::move(marks));
        }
        written_.Add(std::move(result.ranges));
      },
      recipe_.empty() ? nullptr : &keeper);
  if (!change.ranges) change.ranges = written_.Copy();
  files.insert(files.begin(), resumed_files_.begin(), resumed_files_.end());
  return files;
}

void Resumption::SaveFinished(const std::vector<DataFile>& files) {
  if (recipe_.empty() || Clock::now() - start_ < kShortestGap) return;
  Save(Finished(files));
}

bool Resumption::IsDue(const std::function<int64_t()>& rows_per_group) const {
  // Saving takes longer as the draft grows, and may have a thirtieth of the time.
  const Clock::duration gap = Clock::now() - last_saved_;
  if (gap < kShortestGap || gap < 30 * saving_took_) return false;
  // The longer the wait, the smaller the groups that will do.
  const double patience =
      1 - std::sqrt(std::min(1.0, std::chrono::duration<double>(gap - kShortestGap) / kLongestGap));
  return static_cast<double>(rows_per_group()) >= patience * kFairGroupRows;
}

// REQUIRES: no slice is being read.
void Resumption::Save(std::vector<DraftFile> files) {
  const Clock::time_point begun = Clock::now();
  RangeSums sums(most_ranges_);
  sums.Add(written_.Copy());
  // Bad rows are in no draft, so their ranges must seem changed.
  sums.Add(spoiled_.Copy());
  if (const std::vector<Range> ranges = sums.Take(); !ranges.empty())
    SaveDraft(stage_, shard_, recipe_, files, EncodeRanges(ranges));
  last_saved_ = Clock::now();
  saving_took_ = last_saved_ - begun;
}

}  // namespace tarn
