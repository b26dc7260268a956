#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "lake/rows.h"

namespace tarn {

// The rows with these indexes, in that order.
std::shared_ptr<arrow::Array> TakeRows(const arrow::Array& array, std::span<const uint32_t> rows);
std::shared_ptr<arrow::RecordBatch> TakeRows(const arrow::RecordBatch& batch,
                                             std::span<const uint32_t> rows);
Rows TakeRows(const Rows& from, std::span<const uint32_t> rows);

// About how much memory the rows take.
int64_t SizeInMemory(const Rows& rows);

// Stretches of several batches of one schema, which read as one batch.
class RowRuns {
 public:
  void Append(std::shared_ptr<const Rows> batch, int64_t first, int64_t count);
  void Append(Rows batch);
  void Append(const RowRuns& other);

  int64_t size() const { return size_; }
  // A copy that starts at offset 0, with spare bytes after any text.
  // REQUIRES: size() > 0.
  std::shared_ptr<arrow::Array> Column(int column) const;
  std::vector<Position> Positions() const;
  Rows Joined() const;

  struct Run {
    std::shared_ptr<const Rows> batch;
    const arrow::ArrayDataVector* columns;  // Of `batch`, to save two steps for each short run.
    int32_t first;
    int32_t count;
  };

 private:
  std::vector<Run> runs_;
  int64_t size_ = 0;
};

}  // namespace tarn
