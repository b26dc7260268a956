#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "catalog/data_type.h"
#include "connectors/values/column_builder.h"

namespace tarn::postgres {

// Gathers values, one at a time, in Arrow's buffers. For one thread.
class ArrayBuilder {
 public:
  // A struct must be an interval's, and a list's elements are not lists.
  explicit ArrayBuilder(const DataType& type);

  // `value` is as Arrow has it, with a byte for a boolean and a Duration for an interval. Bytes
  // past the type's width are ignored.
  template <typename Fixed>
  void Add(const Fixed& value) {
    const size_t at = size_++ * width_;
    std::memcpy(slots_.Reserve(at + sizeof value) + at, &value, sizeof value);
  }
  void AddBytes(std::string_view bytes) {
    std::memcpy(bytes_.Reserve(end_ + bytes.size()) + end_, bytes.data(), bytes.size());
    Add(static_cast<int32_t>(end_));
    end_ += bytes.size();
  }
  // What is added to elements() from here on belongs to this list.
  void StartList() { Add(static_cast<int32_t>(elements_->size_)); }
  ArrayBuilder& elements() { return *elements_; }
  void AddNull();

  // Forgets all but the first `size` values.
  void Truncate(size_t size);
  std::shared_ptr<arrow::ArrayData> Finish();

 private:
  std::shared_ptr<arrow::Buffer> TakeValidity(size_t size);
  std::vector<std::shared_ptr<arrow::ArrayData>> SplitIntervals(
      size_t size, const std::shared_ptr<arrow::Buffer>& validity, int64_t nulls);

  std::shared_ptr<arrow::DataType> type_;
  bool has_bytes_;
  size_t width_;
  size_t size_ = 0;
  size_t end_ = 0;       // Of `bytes_`.
  GrowingBuffer slots_;  // Values, or where each one starts.
  GrowingBuffer bytes_;
  std::vector<uint32_t> nulls_;
  std::unique_ptr<ArrayBuilder> elements_;
};

}  // namespace tarn::postgres
