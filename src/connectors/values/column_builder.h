#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "connectors/values/converter.h"
#include "connectors/values/row_block.h"

namespace tarn {

// Memory for an Arrow buffer, with kPadding bytes to spare.
class GrowingBuffer {
 public:
  // Makes room for `size` bytes, and keeps those that it has.
  char* Reserve(size_t size) { return size < capacity_ ? data_ : Grow(size); }
  size_t capacity() const { return capacity_; }
  // Gives the first `size` bytes away. The next buffer starts out a little larger than those.
  std::shared_ptr<arrow::Buffer> Take(size_t size);

 private:
  char* Grow(size_t size);

  std::shared_ptr<arrow::ResizableBuffer> buffer_;
  char* data_ = nullptr;
  size_t capacity_ = 0;
  size_t expected_ = 0;
};

// Gathers one column's values into Arrow arrays. The common kinds of value are copied in tight
// loops, and all others go through the Converter. For one thread.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(Converter converter);

  // Converts values that are to follow the committed ones, in place of any staged before.
  // Returns false if one is a misfit.
  bool Stage(RowBlock::ColumnView values);
  // Keeps the staged values, and adds their conversions to `counts`.
  void Commit(OutcomeCounts& counts);
  // Takes the committed values.
  std::shared_ptr<arrow::ArrayData> Finish();

  size_t committed_bytes() const { return (rows_ * width_) + text_size_; }
  Converter& converter() { return converter_; }

 private:
  bool StageNumbers(RowBlock::ColumnView values, Kind kind);
  bool StageConverted(RowBlock::ColumnView values);
  bool StageTimestamps(RowBlock::ColumnView values);
  bool StageBytes(RowBlock::ColumnView values, Kind kind);
  bool IsStagedUtf8();
  Outcome ConvertRow(const Value& value, size_t row);

  Converter converter_;
  std::shared_ptr<arrow::DataType> arrow_type_;
  size_t width_;
  size_t rows_ = 0;
  size_t text_size_ = 0;
  size_t staged_rows_ = 0;
  size_t staged_text_end_ = 0;
  OutcomeCounts staged_counts_{};
  std::vector<uint8_t> valid_;  // A byte a row.
  GrowingBuffer slots_;         // Values of fixed width, a byte for a boolean; or else offsets.
  GrowingBuffer text_;
};

}  // namespace tarn
