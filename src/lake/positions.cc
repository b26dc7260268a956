#include "lake/positions.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace tarn {
namespace {

constexpr Interval kNoPositions = {.first = INT64_MAX, .last = INT64_MIN};

}  // namespace

GroupPositions StorePositions(PackWriter& pack, std::span<const Position> positions) {
  GroupPositions group{.rows = std::ssize(positions), .bounds = kNoPositions};
  // Each run of equal positions is its step from the run before, then its length.
  std::string record;
  uint64_t previous = 0;
  for (size_t first = 0, end = 0; first < positions.size(); first = end) {
    const Position position = positions[first];
    while (end < positions.size() && positions[end] == position) ++end;
    AppendVarint(record, ZigZag(static_cast<int64_t>(position - previous)));
    AppendVarint(record, end - first);
    previous = position;
    if (position == kOnlyInLake) {
      group.only_in_lake += static_cast<int64_t>(end - first);
    } else {
      group.bounds = {.first = std::min(group.bounds.first, position),
                      .last = std::max(group.bounds.last, position)};
    }
  }
  // Otherwise each commit of a stream would leave a pack behind for good.
  if (group.only_in_lake < group.rows) group.entry = pack.Add(record);
  return group;
}

std::vector<Position> LoadPositions(const std::string& folder, const GroupPositions& group) {
  if (group.only_in_lake == group.rows) return std::vector<Position>(group.rows, kOnlyInLake);
  const std::string record = ReadPackEntry(folder, group.entry);
  std::vector<Position> positions(group.rows);
  uint64_t position = 0;
  size_t row = 0;
  for (std::string_view rest = record; !rest.empty();) {
    position += UnZigZag(TakeVarint(rest));
    const size_t end = std::min(row + TakeVarint(rest), positions.size());
    while (row < end) positions[row++] = static_cast<Position>(position);
  }
  return positions;
}

std::string PositionsToText(std::span<const GroupPositions> groups) {
  std::string text;
  for (const GroupPositions& group : groups) {
    if (group.only_in_lake == group.rows) {
      text += fmt::format("{};", group.rows);
      continue;
    }
    text += fmt::format("{} {} {} {} {};", group.entry.ToText(), group.rows, group.only_in_lake,
                        group.bounds.first, group.bounds.last);
  }
  return text;
}

std::vector<GroupPositions> PositionsFromText(std::string_view text) {
  std::vector<GroupPositions> groups;
  for (size_t end = 0; (end = text.find(';')) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    const size_t space = text.substr(0, end).find(' ');
    if (space == std::string_view::npos) {
      GroupPositions& group = groups.emplace_back(GroupPositions{.bounds = kNoPositions});
      std::from_chars(text.data(), &text[end], group.rows);
      group.only_in_lake = group.rows;
      continue;
    }
    GroupPositions& group = groups.emplace_back(PackEntry::FromText(text.substr(0, space)));
    const char* next = &text.at(space);
    for (int64_t* number :
         {&group.rows, &group.only_in_lake, &group.bounds.first, &group.bounds.last}) {
      next = std::from_chars(next + 1, &text[end], *number).ptr;
    }
  }
  return groups;
}

int64_t CountOnlyInLake(const DataFile& file) {
  int64_t count = 0;
  for (const GroupPositions& group : PositionsFromText(file.positions)) count += group.only_in_lake;
  return count;
}

}  // namespace tarn
