#pragma once

#include <cstddef>
#include <mutex>
#include <span>
#include <vector>

#include "base/resources.h"
#include "connectors/source.h"

// A source fingerprints single positions, such as pages. Where those are too many to hold, a range
// is an aligned block of 2, 4, 8... positions, and its fingerprint is the sum of theirs. So ranges
// can always be widened without the source, and two lists compare at the width of the wider.
namespace tarn {

// How many ranges of a shard a run keeps. It holds a few lists of them at a time.
size_t MostRanges(const Resources& resources);

// Adds up fingerprints, in the narrowest ranges of which there are at most `most`. The result does
// not depend on their order. Any thread may call.
class RangeSums {
 public:
  explicit RangeSums(size_t most) : most_(most) {}

  // `parts` are of one width, and in any order.
  void Add(std::vector<Range> parts);

  // These are sorted and disjoint. Take leaves it empty.
  std::vector<Range> Copy();
  std::vector<Range> Take();

 private:
  void Fold();

  const size_t most_;
  std::mutex mutex_;
  Position low_bits_ = 0;  // The width less one.
  std::vector<std::vector<Range>> lists_;
  size_t held_ = 0;
};

// How a shard's ranges differ from earlier ones, at the width of the wider.
struct RangeDifference {
  // Both are sorted.
  static RangeDifference Of(std::span<const Range> now, std::span<const Range> before);

  std::vector<Range> changed;   // Of `now`.
  std::vector<Interval> stale;  // Of `before`.
  size_t unchanged = 0;
};

// The ranges that `others` do not hold with the same fingerprint. Both are sorted, and of one
// width.
std::vector<Range> RangesNotIn(std::span<const Range> ranges, std::span<const Range> others);

// Whether one of some sorted ranges meets `positions`.
bool Overlaps(std::span<const Range> ranges, Interval positions);

}  // namespace tarn
