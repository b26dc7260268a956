#include "sync/tracking/shard_change.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "base/units.h"
#include "lake/positions.h"

namespace tarn {
namespace {

// Comparing a row costs more than twice as much as writing it afresh, but spares the files that
// have no real difference. A small shard is worth that whatever has changed.
constexpr double kMostComparedShare = 0.4;
constexpr int64_t kSmallShardBytes = int64_t{8} << 20;
// Few files are spared if stale ranges lie in nearly all row groups, which are decoded whole.
constexpr double kMostScatteredShare = 0.2;
constexpr double kNearlyAll = 0.9;

int64_t RowsOfStaleGroups(std::span<const Interval> stale, std::span<const DataFile> files) {
  int64_t rows = 0;
  for (const DataFile& file : files) {
    for (const GroupPositions& group : PositionsFromText(file.positions)) {
      if (Overlaps(stale, group.bounds)) rows += group.rows - group.only_in_lake;
    }
  }
  return rows;
}

bool WorthComparing(double stale_share, std::span<const Interval> stale,
                    std::span<const DataFile> files, const Resources& resources) {
  double rows = 0;
  int64_t bytes = 0;
  for (const DataFile& file : files) {
    const int64_t live = file.rows - CountOnlyInLake(file);
    rows += static_cast<double>(live);
    bytes += live > 0 ? file.bytes : 0;
  }
  if (stale_share * rows > static_cast<double>(RowMatcher::MostRows(resources))) return false;
  if (bytes <= kSmallShardBytes || stale_share <= kMostScatteredShare) return true;
  return stale_share <= kMostComparedShare &&
         static_cast<double>(RowsOfStaleGroups(stale, files)) < kNearlyAll * rows;
}

}  // namespace

std::string MeaningOf(const TableReader& reader) {
  return WideHash(reader.ValueMeaning()).ToHex() + ' ' + WideHash(reader.Meaning()).ToHex();
}

bool MeanSameValues(const std::string& a, const std::string& b) {
  return a.substr(0, a.find(' ')) == b.substr(0, b.find(' '));
}

std::vector<Slice> ShardChange::Plan(TableReader& reader, const Resources& resources) const {
  // Up to half of it goes to the reader's record of a slice, and to the lake's of its row groups.
  constexpr int64_t kSliceBytes = 1000;
  if (slices) return *slices;
  std::vector<Slice> planned = changed ? reader.Plan(*changed) : reader.Plan();
  const int64_t needed = std::ssize(planned) * kSliceBytes;
  if (needed <= resources.memory_bytes) return planned;
  int64_t bytes = 0;
  for (const Slice& slice : planned) bytes += slice.work;
  throw Error(
      ErrorKind::kSource,
      fmt::format("reading {} at once needs {} of memory, and there is {}", FormatSize(bytes),
                  FormatSize(needed), FormatSize(resources.memory_bytes)))
      .WithHint("raise --memory");
}

void Unplace(SourceBatch& batch) {
  std::ranges::fill(batch.rows.positions, kUnplaced);
  for (BadRow& row : batch.bad_rows) row.position = kUnplaced;
}

ShardChange FindChange(TableReader& reader, std::span<const Range> recorded, bool comparable,
                       std::span<const DataFile> files, const Resources& resources) {
  ShardChange change;
  // Without ranges there are no rows, or they have no positions.
  if (comparable && (!recorded.empty() || files.empty()))
    change.ranges = reader.Fingerprint(recorded);
  double stale_share = 1;
  if (change.ranges) {
    auto [changed, stale, unchanged] = RangeDifference::Of(*change.ranges, recorded);
    stale_share = static_cast<double>(stale.size()) /
                  static_cast<double>(std::max<size_t>(stale.size() + unchanged, 1));
    change.changed = std::move(changed);
    change.rereading.stale = std::move(stale);
  } else {
    change.rereading.stale = {kEveryPosition};
  }
  if (!WorthComparing(stale_share, change.rereading.stale, files, resources))
    return {.rereading = {.kind = Rereading::Kind::kAfresh}};
  return change;
}

}  // namespace tarn
