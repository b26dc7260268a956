#include "sync/resumption.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/parallel.h"
#include "connectors/range_parts.h"
#include "lake/draft.h"
#include "lake/rewrite.h"

namespace tarn {
namespace {

using std::chrono::seconds;

// A draft is saved this often at most. It waits, but not past kLongestGap, until the row groups
// that it cuts short would be of a fair size.
constexpr seconds kShortestGap(4);
constexpr seconds kLongestGap(120);
constexpr int64_t kFairGroupRows = 16'384;

std::vector<DataFile> WithoutRanges(Stage& stage, const FileFormat& format,
                                    std::vector<DataFile> files, std::span<const Range> ranges) {
  if (ranges.empty()) return files;
  std::vector<Interval> stale;
  for (const Range& range : ranges) stale.push_back(range.positions);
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

}  // namespace

Resumption::Resumption(Stage& stage, const FileFormat& format, std::string shard,
                       std::string recipe, Clock::time_point start)
    : stage_(stage),
      format_(format),
      shard_(std::move(shard)),
      recipe_(std::move(recipe)),
      start_(start),
      last_saved_(Clock::now()) {}

int64_t Resumption::Resume(TableReader& reader, PartitionFolders& folders, ShardChange& change) {
  std::optional<Draft> draft =
      recipe_.empty() ? std::nullopt : LoadDraft(stage_, format_, shard_, recipe_);
  if (!draft) return 0;
  std::vector<Range> saved;
  DecodeRanges(draft->state, saved);
  change.ranges = reader.Fingerprint(saved);
  if (!change.ranges) return 0;
  change.changed = RangesNotIn(*change.ranges, saved);
  resumed_ranges_ = RangesNotIn(*change.ranges, *change.changed);
  resumed_files_ =
      WithoutRanges(stage_, format_, std::move(draft->files), RangesNotIn(saved, *change.ranges));
  folders.Adopt(resumed_files_);
  int64_t rows = 0;
  for (const DataFile& file : resumed_files_) rows += file.rows;
  return rows;
}

std::vector<DataFile> Resumption::Write(PartitionFolders& folders, size_t slices,
                                        const Reader& read, ShardChange& change) {
  results_.assign(slices, {});
  const DraftKeeper keeper = {.is_due = std::bind_front(&Resumption::IsDue, this),
                              .save = [&](size_t done, std::vector<DraftFile> files) {
                                for (const DataFile& file : resumed_files_)
                                  files.push_back({.file = file});
                                Save(done, std::move(files));
                              }};
  std::vector<DataFile> files = WriteFiles(
      stage_, format_, folders, shard_, slices,
      [&](size_t slice, int worker, const RowSink& sink) {
        results_[slice] = read(slice, worker, sink);
      },
      recipe_.empty() ? nullptr : &keeper);
  if (!change.ranges) {
    std::vector<Range> parts;
    for (const SliceResult& result : results_)
      parts.insert(parts.end(), result.ranges.begin(), result.ranges.end());
    change.ranges = JoinParts(std::move(parts));
  }
  files.insert(files.begin(), resumed_files_.begin(), resumed_files_.end());
  return files;
}

void Resumption::SaveFinished(const std::vector<DataFile>& files) {
  if (recipe_.empty() || Clock::now() - start_ < kShortestGap) return;
  std::vector<DraftFile> finished;
  for (const DataFile& file : files) finished.push_back({.file = file});
  Save(results_.size(), std::move(finished));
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

void Resumption::Save(size_t slices, std::vector<DraftFile> files) {
  const Clock::time_point begun = Clock::now();
  std::vector<Range> parts = resumed_ranges_;
  for (const SliceResult& result : std::span(results_).first(slices)) {
    for (Range range : result.ranges) {
      // Bad rows are in no draft, so their ranges must seem changed.
      range.fingerprint += result.has_bad_rows ? 1 : 0;
      parts.push_back(range);
    }
  }
  if (!parts.empty())
    SaveDraft(stage_, shard_, recipe_, files, EncodeRanges(JoinParts(std::move(parts))));
  last_saved_ = Clock::now();
  saving_took_ = last_saved_ - begun;
}

}  // namespace tarn
