#include "sync/rows/file_changes.h"

#include <algorithm>

#include "catalog/file_index.h"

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
  return next.size() == committed.size() && std::ranges::all_of(next, [&](const DataFile& file) {
           return FindUnchanged(committed, file) != nullptr;
         });
}

}  // namespace tarn
