#include "sync/state/stored_ranges.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "connectors/file_reader.h"
#include "lake/dictionary.h"

namespace tarn {
namespace {

// About one range in 4,096 does.
bool EndsSegment(const Range& range) {
  return DictionaryHash(static_cast<uint64_t>(range.positions.first) + 1) >> 52 == 0;
}

}  // namespace

size_t MostRangesOf(const TableReader& reader, const Resources& resources) {
  return dynamic_cast<const FileReader*>(&reader) != nullptr ? SIZE_MAX : MostRanges(resources);
}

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

void DecodeRanges(std::string_view record, RangeSums& sums) {
  constexpr size_t kRangesAtOnce = 16'384;
  std::vector<Range> ranges;
  for (uint64_t first = 0; record.size() > sizeof(Range::fingerprint);) {
    first += TakeVarint(record);
    const uint64_t last = first + TakeVarint(record);
    Range& range = ranges.emplace_back(
        Interval{.first = static_cast<Position>(first), .last = static_cast<Position>(last)});
    const size_t size = std::min(record.size(), sizeof range.fingerprint);
    std::memcpy(&range.fingerprint, record.data(), size);
    record.remove_prefix(size);
    if (ranges.size() == kRangesAtOnce) sums.Add(std::exchange(ranges, {}));
  }
  sums.Add(std::move(ranges));
}

StoredRanges::StoredRanges(std::string positions_folder, std::vector<std::string> entries,
                           size_t most)
    : positions_folder_(std::move(positions_folder)), entries_(std::move(entries)), most_(most) {}

std::span<const Range> StoredRanges::Load() {
  if (ranges_) return *ranges_;
  RangeSums sums(most_);
  for (size_t i = 0; i < entries_.size(); ++i) {
    const std::string record = ReadPackEntry(positions_folder_, PackEntry::FromText(entries_[i]));
    by_contents_[WideHash(record)] = i;
    DecodeRanges(record, sums);
  }
  return ranges_.emplace(sums.Take());
}

std::vector<std::string> StoredRanges::Store(PackWriter& pack, std::span<const Range> next) {
  Load();
  std::vector<std::string> entries;
  while (!next.empty()) {
    const auto length =
        static_cast<size_t>(std::ranges::find_if(next, EndsSegment) - next.begin()) + 1;
    const std::span<const Range> segment = next.first(std::min(length, next.size()));
    next = next.subspan(segment.size());
    const std::string record = EncodeRanges(segment);
    const auto old = by_contents_.find(WideHash(record));
    entries.push_back(old != by_contents_.end() ? entries_[old->second]
                                                : pack.Add(record).ToText());
  }
  return entries;
}

}  // namespace tarn
