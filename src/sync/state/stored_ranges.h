#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/hash.h"
#include "connectors/range_sums.h"
#include "connectors/source.h"
#include "lake/row_hash.h"
#include "lake/stage.h"

namespace tarn {

// MostRanges, but that a file is always a range of its own. Their listing has a limit instead.
size_t MostRangesOf(const TableReader& reader, const Resources& resources);

// A shard's fingerprints, kept in packs as segments. A segment ends where its own contents say, so
// a small change stores only the few segments that it touches.
class StoredRanges {
 public:
  // `entries` are ShardCheckpoint::ranges. Nothing is read until it is needed.
  StoredRanges(std::string positions_folder, std::vector<std::string> entries,
               size_t most = SIZE_MAX);

  const std::vector<std::string>& entries() const { return entries_; }
  // Widened, if they are more than `most`.
  std::span<const Range> Load();

  // Stores the segments of `next` that are not stored yet, and returns the entries of all.
  std::vector<std::string> Store(PackWriter& pack, std::span<const Range> next);

 private:
  const std::string positions_folder_;
  const std::vector<std::string> entries_;
  const size_t most_;
  std::optional<std::vector<Range>> ranges_;
  std::unordered_map<Hash128, size_t, LowBits> by_contents_;  // Indexes into `entries_`.
};

// DecodeRanges adds to `sums`.
std::string EncodeRanges(std::span<const Range> ranges);
void DecodeRanges(std::string_view record, RangeSums& sums);

}  // namespace tarn
