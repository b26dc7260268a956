#include "sync/state/stored_ranges.h"

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#include "lake/dictionary.h"

namespace tarn {
namespace {

// About one range in 4,096 does.
bool EndsSegment(const Range& range) {
  return DictionaryHash(static_cast<uint64_t>(range.positions.first) + 1) >> 52 == 0;
}

auto Order(const Range& range) {
  return std::tuple(range.positions.first, range.positions.last, range.fingerprint);
}

}  // namespace

// Each range is its step from the one before, its length, and eight bytes of fingerprint.
std::string EncodeRanges(std::span<const Range> ranges) {
  std::string record;
  uint64_t previous = 0;
  for (const Range& range : ranges) {
    const auto first = static_cast<uint64_t>(range.positions.first);
    AppendVarint(record, first - std::exchange(previous, first));
    AppendVarint(record, static_cast<uint64_t>(range.positions.last) - first);
    record.resize(record.size() + sizeof range.fingerprint);
    std::memcpy(&record[record.size() - sizeof range.fingerprint], &range.fingerprint,
                sizeof range.fingerprint);
  }
  return record;
}

void DecodeRanges(std::string_view record, std::vector<Range>& ranges) {
  for (uint64_t first = 0; record.size() > sizeof(Range::fingerprint);) {
    first += TakeVarint(record);
    const uint64_t last = first + TakeVarint(record);
    Range& range = ranges.emplace_back(
        Interval{.first = static_cast<Position>(first), .last = static_cast<Position>(last)});
    const size_t size = std::min(record.size(), sizeof range.fingerprint);
    std::memcpy(&range.fingerprint, record.data(), size);
    record.remove_prefix(size);
  }
}

StoredRanges::StoredRanges(const std::string& positions_folder, std::vector<std::string> entries)
    : entries_(std::move(entries)), starts_{0} {
  for (const std::string& entry : entries_) {
    DecodeRanges(ReadPackEntry(positions_folder, PackEntry::FromText(entry)), ranges_);
    starts_.push_back(ranges_.size());
  }
}

std::vector<std::string> StoredRanges::Store(PackWriter& pack, std::span<const Range> next) const {
  std::vector<std::string> entries;
  size_t old = 0;
  while (!next.empty()) {
    const auto length =
        static_cast<size_t>(std::ranges::find_if(next, EndsSegment) - next.begin()) + 1;
    const std::span<const Range> segment = next.first(std::min(length, next.size()));
    next = next.subspan(segment.size());
    while (old < entries_.size() &&
           ranges_[starts_[old]].positions.first < segment[0].positions.first)
      ++old;
    const bool stored =
        old < entries_.size() &&
        std::ranges::equal(segment,
                           ranges().subspan(starts_[old], starts_[old + 1] - starts_[old]));
    entries.push_back(stored ? entries_[old] : pack.Add(EncodeRanges(segment)).ToText());
  }
  return entries;
}

std::vector<Range> RangesNotIn(std::span<const Range> ranges, std::span<const Range> others) {
  std::vector<Range> different;
  std::ranges::set_difference(ranges, others, std::back_inserter(different), {}, Order, Order);
  return different;
}

}  // namespace tarn
