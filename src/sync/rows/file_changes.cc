#include "sync/rows/file_changes.h"

#include <algorithm>
#include <unordered_map>

namespace tarn {

RowCounts CountRows(std::span<const EditedFile> files) {
  RowCounts counts;
  for (const EditedFile& edited : files) {
    if (edited.file.id == 0) counts.added += edited.file.rows;
    counts.removed += edited.RemovedRows();
  }
  return counts;
}

bool SameFiles(std::span<const DataFile> next, std::span<const DataFile> committed) {
  std::unordered_map<int64_t, const DataFile*> by_id;
  for (const DataFile& file : committed) by_id[file.id] = &file;
  return next.size() == committed.size() && std::ranges::all_of(next, [&](const DataFile& file) {
           const auto old = by_id.find(file.id);
           return old != by_id.end() && old->second->positions == file.positions;
         });
}

}  // namespace tarn
