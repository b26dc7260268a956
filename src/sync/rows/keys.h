#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "lake/edited_file.h"
#include "lake/stage.h"
#include "sync/rows/row_matcher.h"

namespace tarn {

// One shard's change, as far as keys bear on it.
struct KeyedChange {
  std::span<const std::string> key;  // Both layouts have these columns.
  const TableLayout& old_layout;
  const TableLayout& layout;
  std::span<const DataFile> written;  // The rows that came.
  bool check_unique = false;          // The source does not see to it.
  bool keep_deleted = false;
  // If set, only these old rows were read again, and any other gives way to a row with its key.
  RowPicker reread;
};

struct KeyCounts {
  int64_t deleted = 0;   // Rows whose key left the source, whether they are kept or not.
  int64_t replaced = 0;  // Kept rows whose key came back.
};

// Tells updates from deletions among the rows that `old` removes. Under `keep_deleted` it edits
// `old` so that deleted rows stay, as do those kept before unless their key came back. Throws kData
// if two rows of the source share a key. `old_stats` finds an old file's statistics of a column,
// if it has any. It makes several passes rather than exceed the memory limit.
using StatsFinder = std::function<const ColumnStats*(const DataFile& file, size_t column)>;
KeyCounts SettleKeys(const Stage& stage, const KeyedChange& change, const StatsFinder& old_stats,
                     std::vector<EditedFile>& old);

// A row group's values of these columns, in their types. One that `layout` lacks is NULL.
std::shared_ptr<arrow::RecordBatch> ReadKeys(const Stage& stage, const TableLayout& layout,
                                             const Piece& piece, std::span<const Column> key);

// In how many shares the keys of so many rows fit in memory.
uint64_t PassesOverKeys(int64_t rows, const Resources& resources);

}  // namespace tarn
