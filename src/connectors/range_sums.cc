#include "connectors/range_sums.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace tarn {
namespace {

Position FirstOf(const Range& range) { return range.positions.first; }

auto Order(const Range& range) {
  return std::tuple(range.positions.first, range.positions.last, range.fingerprint);
}

Position LowBitsOf(std::span<const Range> ranges) {
  return ranges.empty() ? 0 : ranges[0].positions.last - ranges[0].positions.first;
}

// Neighbours that come to lie in one range are added up.
void Widen(std::vector<Range>& ranges, Position low_bits) {
  size_t count = 0;
  for (const Range& part : ranges) {
    const Interval positions = {.first = FirstOf(part) & ~low_bits,
                                .last = FirstOf(part) | low_bits};
    if (count > 0 && ranges[count - 1].positions == positions) {
      ranges[count - 1].fingerprint += part.fingerprint;
    } else {
      ranges[count++] = {.positions = positions, .fingerprint = part.fingerprint};
    }
  }
  ranges.resize(count);
}

}  // namespace

size_t MostRanges(const Resources& resources) {
  // More would make no change cheaper: a row group, which is rewritten whole, spans many ranges.
  constexpr int64_t kMost = 1 << 21;
  // All the lists of one range take up to a sixth of this.
  constexpr int64_t kBytesPerRange = 1000;
  return std::clamp<int64_t>(resources.memory_bytes / kBytesPerRange, 16, kMost);
}

void RangeSums::Add(std::vector<Range> parts) {
  if (parts.empty()) return;
  const std::scoped_lock lock(mutex_);
  low_bits_ |= LowBitsOf(parts);
  Widen(parts, low_bits_);
  parts.shrink_to_fit();
  held_ += parts.size();
  lists_.push_back(std::move(parts));
  if (held_ / 3 > most_ / 2) Fold();
}

std::vector<Range> RangeSums::Copy() {
  const std::scoped_lock lock(mutex_);
  if (lists_.empty()) return {};
  Fold();
  return lists_[0];
}

std::vector<Range> RangeSums::Take() {
  const std::scoped_lock lock(mutex_);
  if (lists_.empty()) return {};
  Fold();
  held_ = 0;
  return std::move(std::exchange(lists_, {})[0]);
}

// Leaves one list.
void RangeSums::Fold() {
  // Most often the lists are sorted, and only the threads have mixed them up.
  std::ranges::sort(lists_, {}, [](const std::vector<Range>& list) { return FirstOf(list[0]); });
  std::vector<Range> all;
  all.reserve(held_);
  for (std::vector<Range>& list : lists_)
    std::ranges::copy(std::exchange(list, {}), std::back_inserter(all));
  if (!std::ranges::is_sorted(all, {}, FirstOf)) std::ranges::stable_sort(all, {}, FirstOf);
  for (Widen(all, low_bits_); all.size() > most_; Widen(all, low_bits_))
    low_bits_ = (low_bits_ << 1) | 1;
  all.shrink_to_fit();
  held_ = all.size();
  lists_.resize(1);
  lists_[0] = std::move(all);
}

RangeDifference RangeDifference::Of(std::span<const Range> now, std::span<const Range> before) {
  const Position low_bits = LowBitsOf(now) | LowBitsOf(before);
  std::vector<Range> widened;
  std::span<const Range>& narrower = LowBitsOf(now) < LowBitsOf(before) ? now : before;
  if (LowBitsOf(narrower) < low_bits) {
    widened.assign(narrower.begin(), narrower.end());
    Widen(widened, low_bits);
    narrower = widened;
  }
  RangeDifference difference;
  for (const Range& range : RangesNotIn(before, now)) difference.stale.push_back(range.positions);
  difference.changed = RangesNotIn(now, before);
  difference.unchanged = now.size() - difference.changed.size();
  return difference;
}

std::vector<Range> RangesNotIn(std::span<const Range> ranges, std::span<const Range> others) {
  std::vector<Range> different;
  std::ranges::set_difference(ranges, others, std::back_inserter(different), {}, Order, Order);
  return different;
}

bool Overlaps(std::span<const Range> ranges, Interval positions) {
  const auto found = std::ranges::lower_bound(
      ranges, positions.first, {}, [](const Range& range) { return range.positions.last; });
  return found != ranges.end() && FirstOf(*found) <= positions.last;
}

}  // namespace tarn
