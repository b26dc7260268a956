#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lake/edited_file.h"
#include "lake/stage.h"
#include "sync/rows/keys.h"

namespace tarn {

// Files of one table that share a layout. Their edits only remove rows.
struct FileSet {
  Stage* stage = nullptr;
  TableLayout layout;
  std::vector<EditedFile> files;
  StatsFinder stats;  // Of the committed ones; it may be null.
};

// Removes each row of `sets` that a later row of `news` shares the `key` with, and returns how many
// of those were committed. A staged row is later than a committed one, and than a staged one at a
// lesser position. A set may be among both; of `news` only staged files count, with the
// rows that they lose. It makes several passes rather than exceed the memory limit.
int64_t RemoveSuperseded(std::span<const Column> key, std::span<FileSet* const> news,
                         std::span<FileSet* const> sets);

// Moves the rows that `file` keeps to kOnlyInLake.
void MarkOnlyInLake(EditedFile& file);

}  // namespace tarn
