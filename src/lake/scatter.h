#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/hash.h"
#include "catalog/table.h"
#include "lake/parquet/file_format.h"
#include "lake/rows.h"

namespace tarn {

// A batch with each partition's rows next to one another, in the order that they had.
struct ScatteredRows {
  struct Part {
    Hash128 key;  // Of the partition's values.
    int64_t first = 0;
    int64_t count = 0;
  };

  std::shared_ptr<const Rows> rows;  // Only the stored columns.
  int64_t bytes = 0;
  std::vector<Part> parts;
  std::vector<std::shared_ptr<arrow::Array>> keys;  // Each key's value for each part.

  PartitionValues ValuesOf(size_t part, const TableLayout& layout) const;
};

// `rows` have all of the layout's columns, and there is at least one.
ScatteredRows Scatter(const FileFormat& format, Rows rows);

}  // namespace tarn
