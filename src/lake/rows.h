#pragma once

#include <arrow/type_fwd.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

namespace tarn {

// Where a row lies in its source, such as the number of its page. Rows may share one.
using Position = int64_t;

// The position of a row that its source no longer holds.
inline constexpr Position kOnlyInLake = std::numeric_limits<Position>::min();

// The positions from `first` to `last`, both included.
struct Interval {
  Position first = 0;
  Position last = 0;

  bool operator==(const Interval& other) const = default;
};

// `intervals` are sorted and disjoint.
inline bool Overlaps(std::span<const Interval> intervals, Interval other) {
  const auto found = std::ranges::lower_bound(intervals, other.first, {}, &Interval::last);
  return found != intervals.end() && found->first <= other.last;
}

// Rows on their way through tarn.
struct Rows {
  std::shared_ptr<arrow::RecordBatch> values;
  std::vector<Position> positions;  // One per row.
};

}  // namespace tarn
