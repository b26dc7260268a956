#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/table.h"
#include "lake/pack.h"
#include "lake/rows.h"

namespace tarn {

// Where the positions of one row group's rows are stored, and enough about them to skip it.
struct GroupPositions {
  PackEntry entry;
  int64_t rows = 0;
  int64_t only_in_lake = 0;  // Rows at kOnlyInLake.
  Interval bounds;           // Of the others.
};

GroupPositions StorePositions(PackWriter& pack, std::span<const Position> positions);
// `folder` is LakePaths::Positions.
std::vector<Position> LoadPositions(const std::string& folder, const GroupPositions& group);

// DataFile::positions, which lists the file's row groups in order.
std::string PositionsToText(std::span<const GroupPositions> groups);
std::vector<GroupPositions> PositionsFromText(std::string_view text);

int64_t CountOnlyInLake(const DataFile& file);

}  // namespace tarn
