#pragma once

#include <arrow/array/data.h>

#include <cstdint>
#include <cstring>
#include <string_view>

namespace tarn {

// Reads the values of an array that is not nested, and must not outlive it.
class BatchColumn {
 public:
  explicit BatchColumn(const arrow::ArrayData& data)
      : offset_(data.offset),
        valid_(data.GetNullCount() == 0 ? nullptr : data.GetValues<uint8_t>(0, 0)),
        values_(data.GetValues<uint8_t>(1, 0)),
        bytes_(data.buffers.size() > 2 ? data.GetValues<char>(2, 0) : nullptr) {}

  bool IsNull(int64_t row) const { return valid_ != nullptr && !Bit(valid_, row); }
  bool Boolean(int64_t row) const { return Bit(values_, row); }

  template <typename Stored>
  Stored At(int64_t row) const {
    Stored value;
    std::memcpy(&value, values_ + ((offset_ + row) * sizeof value), sizeof value);
    return value;
  }

  // Of text or a blob. Its data is never null.
  std::string_view Bytes(int64_t row) const {
    const auto start = At<int32_t>(row);
    return {bytes_ == nullptr ? "" : bytes_ + start,
            static_cast<size_t>(At<int32_t>(row + 1) - start)};
  }

 private:
  bool Bit(const uint8_t* bits, int64_t row) const {
    return ((bits[(offset_ + row) >> 3] >> ((offset_ + row) & 7)) & 1) != 0;
  }

  int64_t offset_;
  const uint8_t* valid_;
  const uint8_t* values_;
  const char* bytes_;
};

}  // namespace tarn
