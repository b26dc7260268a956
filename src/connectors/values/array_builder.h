#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "catalog/data_type.h"
#include "connectors/values/column_builder.h"

namespace tarn {

// Gathers values, one at a time, in Arrow's buffers. For one thread.
class ArrayBuilder {
 public:
  // Of any type but a map.
  explicit ArrayBuilder(const DataType& type);

  // `value` is as Arrow has it, with a byte for a boolean. Bytes past the type's width are ignored.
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
  // Adds nothing for a misfit.
  Outcome AddConverted(Converter& converter, const Value& value);
  // What is added to elements() from here on belongs to this list.
  void StartList() { Add(static_cast<int32_t>(elements().size_)); }
  ArrayBuilder& elements() { return children_[0]; }
  // The caller then adds one value to each field.
  void StartStruct() { ++size_; }
  ArrayBuilder& field(size_t index) { return children_[index]; }
  void AddNull();
  size_t size() const { return size_; }

  // Forgets all but the first `size` values.
  void Truncate(size_t size);
  std::shared_ptr<arrow::ArrayData> Finish();

 private:
  std::shared_ptr<arrow::Buffer> TakeValidity(size_t size);
  // Where the next text or list would start; else zero.
  size_t NextStart() { return id_ == TypeId::kList ? elements().size_ : end_; }

  std::shared_ptr<arrow::DataType> type_;
  TypeId id_;
  bool has_bytes_;
  size_t width_;
  size_t size_ = 0;
  size_t end_ = 0;       // Of `bytes_`.
  GrowingBuffer slots_;  // Values, or where each one starts.
  GrowingBuffer bytes_;
  std::vector<uint32_t> nulls_;
  std::vector<ArrayBuilder> children_;
};

}  // namespace tarn
