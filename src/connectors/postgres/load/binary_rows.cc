// COPY's binary format. Rows are written whole, one after another, from columns whose buffers have
// been looked up once.

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "connectors/postgres/load/row_encoder.h"
#include "connectors/postgres/types/binary_values.h"
#include "sql/arrow_schema.h"

namespace tarn::postgres {
namespace {

bool Bit(const uint8_t* bits, int64_t index) {
  return ((bits[index >> 3] >> (index & 7)) & 1) != 0;
}

template <typename Integer>
char* PutField(Integer number, char* out) {
  return Put(number, Put<int32_t>(sizeof number, out));
}

// Fills in the length of the field that starts at `start`.
char* CloseField(char* start, char* end) {
  Put(static_cast<int32_t>(end - start - sizeof(int32_t)), start);
  return end;
}

class ColumnWriter {
 public:
  ColumnWriter(const arrow::ArrayData& values, const Carriage& carriage)
      : values_(&values),
        wire_(carriage.wire),
        element_type_(carriage.element),
        offset_(values.offset),
        valid_(values.MayHaveNulls() ? values.GetValues<uint8_t>(0, 0) : nullptr),
        slots_(values.buffers.size() > 1 ? values.GetValues<uint8_t>(1, 0) : nullptr),
        bytes_(values.buffers.size() > 2 ? values.GetValues<char>(2, 0) : nullptr) {
    if (values.type->id() == arrow::Type::LIST) {
      element_.emplace_back(*values.child_data[0], carriage);
      wire_ = Wire::kOther;
    } else if (wire_ == Wire::kNumeric) {
      scale_ = static_cast<const arrow::DecimalType&>(*values.type).scale();
    }
  }

  // Enough for all the values.
  size_t Room() const {
    const size_t fixed = values_->length * (sizeof(int32_t) + kLongestNumeric);
    if (!element_.empty()) return fixed + element_[0].Room();
    if (values_->buffers.size() < 3 || values_->length == 0) return fixed;
    return fixed + (Slot<int32_t>(offset_ + values_->length) - Slot<int32_t>(offset_));
  }

  [[gnu::always_inline]] char* Write(int64_t row, char* out) const {
    const int64_t index = offset_ + row;
    if (valid_ != nullptr && !Bit(valid_, index)) return Put<int32_t>(-1, out);
    switch (wire_) {
      case Wire::kBool:
        return PutField<int8_t>(Bit(slots_, index) ? 1 : 0, out);
      case Wire::kInt2:
        return PutField(Slot<int16_t>(index), out);
      case Wire::kInt4:
      case Wire::kOid:
      case Wire::kFloat4:
        return PutField(Slot<int32_t>(index), out);
      case Wire::kInt8:
      case Wire::kFloat8:
      case Wire::kTime:
        return PutField(Slot<int64_t>(index), out);
      case Wire::kDate:
        return PutField(Since2000(Slot<int32_t>(index)), out);
      case Wire::kTimestamp:
      case Wire::kTimestampTz:
        return PutField(Since2000(Slot<int64_t>(index)), out);
      case Wire::kNumeric:
        return CloseField(out, PutNumeric(Slot<Int128>(index), scale_, out + sizeof(int32_t)));
      case Wire::kBytea:
      case Wire::kText:
      case Wire::kJson:
        return CloseField(out, CopyBytes(index, out + sizeof(int32_t)));
      default:
        return CloseField(out, WriteRare(row, out + sizeof(int32_t)));
    }
  }

 private:
  template <typename Number>
  Number Slot(int64_t index) const {
    return LoadValue<Number>(slots_, index);
  }

  char* CopyBytes(int64_t index, char* out) const {
    return std::copy(bytes_ + Slot<int32_t>(index), bytes_ + Slot<int32_t>(index + 1), out);
  }

  [[gnu::noinline]] char* WriteRare(int64_t row, char* out) const {
    constexpr int8_t kJsonbVersion = 1;
    const int64_t index = offset_ + row;
    if (wire_ == Wire::kJsonb) return CopyBytes(index, Put(kJsonbVersion, out));
    if (wire_ == Wire::kInterval) return PutInterval(IntervalAt(*values_, row), out);
    if (wire_ == Wire::kUuid) return std::ranges::copy(BytesAt(*values_, row), out).out;
    const auto first = Slot<int32_t>(index);
    const auto end = Slot<int32_t>(index + 1);
    out = PutListHeader(element_type_, end - first, out);
    for (int32_t i = first; i < end; ++i) out = element_[0].Write(i, out);
    return out;
  }

  const arrow::ArrayData* values_;
  Wire wire_;  // kOther for a list.
  Oid element_type_;
  int scale_ = 0;
  int64_t offset_;
  const uint8_t* valid_;
  const uint8_t* slots_;
  const char* bytes_;
  std::vector<ColumnWriter> element_;
};

}  // namespace

std::string_view EncodeBinary(const arrow::RecordBatch& rows,
                              const std::vector<Carriage>& carriages, std::string& buffer) {
  std::vector<ColumnWriter> columns;
  size_t room = rows.num_rows() * sizeof(int16_t);
  for (int i = 0; i < rows.num_columns(); ++i) {
    room += columns.emplace_back(*rows.column_data(i), carriages[i]).Room();
  }
  if (buffer.size() < room) buffer.resize(room);
  char* out = buffer.data();
  for (int64_t row = 0, end = rows.num_rows(); row < end; ++row) {
    out = Put(static_cast<int16_t>(columns.size()), out);
    for (const ColumnWriter& column : columns) out = column.Write(row, out);
  }
  return {buffer.data(), out};
}

}  // namespace tarn::postgres
