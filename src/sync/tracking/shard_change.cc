#include "sync/tracking/shard_change.h"

#include <algorithm>

#include "base/hash.h"
#include "lake/positions.h"

namespace tarn {
namespace {

// Comparing a row costs more than twice as much as writing it afresh, but spares the files that
// have no real difference. A small shard is worth that whatever has changed.
constexpr double kMostComparedShare = 0.4;
constexpr int64_t kSmallShardBytes = int64_t{8} << 20;

bool WorthComparing(double stale_share, std::span<const DataFile> files,
                    const Resources& resources) {
  int64_t rows = 0;
  int64_t bytes = 0;
  for (const DataFile& file : files) {
    const int64_t live = file.rows - CountOnlyInLake(file);
    rows += live;
    bytes += live > 0 ? file.bytes : 0;
  }
  const double stale_rows = stale_share * static_cast<double>(rows);
  return stale_rows <= static_cast<double>(RowMatcher::MostRows(resources)) &&
         (stale_share <= kMostComparedShare || bytes <= kSmallShardBytes);
}

}  // namespace

std::string MeaningOf(const TableReader& reader) {
  return WideHash(reader.ValueMeaning()).ToHex() + ' ' + WideHash(reader.Meaning()).ToHex();
}

bool MeanSameValues(const std::string& a, const std::string& b) {
  return a.substr(0, a.find(' ')) == b.substr(0, b.find(' '));
}

std::vector<Slice> ShardChange::Plan(TableReader& reader) const {
  if (slices) return *slices;
  return changed ? reader.Plan(*changed) : reader.Plan();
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
    change.changed = RangesNotIn(*change.ranges, recorded);
    for (const Range& range : RangesNotIn(recorded, *change.ranges))
      change.rereading.stale.push_back(range.positions);
    stale_share = static_cast<double>(change.rereading.stale.size()) /
                  static_cast<double>(std::max<size_t>(recorded.size(), 1));
  } else {
    change.rereading.stale = {kEveryPosition};
  }
  if (!WorthComparing(stale_share, files, resources))
    return {.rereading = {.kind = Rereading::Kind::kAfresh}};
  return change;
}

}  // namespace tarn
