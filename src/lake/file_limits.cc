#include "lake/file_limits.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/units.h"

namespace tarn {
namespace {

int64_t RecordBytes(int64_t new_columns) {
  constexpr int64_t kFileRecordBytes = 1600;
  constexpr int64_t kColumnRecordBytes = 200;
  return kFileRecordBytes + (new_columns * kColumnRecordBytes);
}

}  // namespace

size_t MostRowGroups(size_t columns) {
  constexpr size_t kMostChunks = 16'384;
  return std::max<size_t>(kMostChunks / std::max<size_t>(columns, 1), 8);
}

int64_t RoomForFiles(const Resources& resources, int64_t new_columns) {
  return resources.memory_bytes / RecordBytes(new_columns);
}

void CheckRoomForFiles(const Resources& resources, int64_t files, int64_t new_columns) {
  if (files <= RoomForFiles(resources, new_columns)) return;
  throw Error(ErrorKind::kLake,
              fmt::format("the table's {}{} need {} of memory each, and there is {} for all",
                          FormatCount(files, "file"), new_columns > 0 ? " so far" : "",
                          FormatSize(RecordBytes(new_columns)), FormatSize(resources.memory_bytes)))
      .WithHint("raise --memory, or partition by columns with fewer values");
}

}  // namespace tarn
