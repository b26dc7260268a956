#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/source.h"
#include "lake/stage.h"

namespace tarn {

// A shard's fingerprints, kept in packs as segments. A segment ends where its own contents say, so
// a small change stores only the few segments that it touches.
class StoredRanges {
 public:
  // `entries` are ShardCheckpoint::ranges.
  StoredRanges(const std::string& positions_folder, std::vector<std::string> entries);

  std::span<const Range> ranges() const { return ranges_; }

  // Stores the segments of `next` that are not stored yet, and returns the entries of all.
  std::vector<std::string> Store(PackWriter& pack, std::span<const Range> next) const;

 private:
  std::vector<std::string> entries_;
  std::vector<Range> ranges_;
  std::vector<size_t> starts_;  // Of each segment in `ranges_`, and then its end.
};

// DecodeRanges adds to `ranges`.
std::string EncodeRanges(std::span<const Range> ranges);
void DecodeRanges(std::string_view record, std::vector<Range>& ranges);

// The ranges that `others` do not hold with the same fingerprint. Both are sorted.
std::vector<Range> RangesNotIn(std::span<const Range> ranges, std::span<const Range> others);

}  // namespace tarn
