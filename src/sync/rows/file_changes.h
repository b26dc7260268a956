#pragma once

#include <cstdint>
#include <span>

#include "catalog/table.h"
#include "lake/edited_file.h"

namespace tarn {

struct RowCounts {
  int64_t added = 0;    // In staged files.
  int64_t removed = 0;  // By edits.
};

RowCounts CountRows(std::span<const EditedFile> files);

// Whether committing `next` would change neither a file nor a position.
bool SameFiles(std::span<const DataFile> next, std::span<const DataFile> committed);

}  // namespace tarn
