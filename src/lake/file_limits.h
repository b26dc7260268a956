#pragma once

#include <cstddef>
#include <cstdint>

#include "base/resources.h"

namespace tarn {

// Each reader holds a file's whole footer, which describes every column of every row group. So a
// file with many columns ends at this many row groups, even short of kFileBytes.
size_t MostRowGroups(size_t columns);

// A writer holds the list of its table's files, and statistics for the `new_columns` of each that
// it is writing. Throws kLake if those would not fit in memory.
void CheckRoomForFiles(const Resources& resources, int64_t files, int64_t new_columns);
// The most that it allows.
int64_t RoomForFiles(const Resources& resources, int64_t new_columns);

}  // namespace tarn
