#include "connectors/values/column_builder.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/type.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/calendar.h"
#include "base/utf8.h"
#include "lake/arrow_types.h"
#include "lake/buffers.h"

namespace tarn {
namespace {

using Offset = int32_t;

constexpr std::array<char, kPadding> kBlank{};

// A call to memcpy costs more than copying too much. Both sides must be padded.
void CopyPadded(char* to, const char* from, size_t size) {
  constexpr size_t kShort = 16;
  std::memcpy(to, from, kShort);
  if (size <= kShort) return;
  std::memcpy(to + kShort, from + kShort, kPadding - kShort);
  if (size > kPadding) std::memcpy(to + kPadding, from + kPadding, size - kPadding);
}

// The seconds of a text shaped as "2024-03-01 10:00:07", or else -1. Other centuries are left out,
// since zones have changed their offsets within a minute.
int64_t SecondsOf(const Value& value) {
  const std::string_view text = value.bytes();
  if (value.kind != Kind::kText || text.size() != 19 || text[0] != '2' || text[16] != ':')
    return -1;
  const auto tens = static_cast<uint32_t>(text[17] - '0');
  const auto ones = static_cast<uint32_t>(text[18] - '0');
  return tens < 6 && ones < 10 ? int64_t{(tens * 10) + ones} : -1;
}

// REQUIRES: each byte is 0 or 1, and they can be read up to a multiple of eight.
std::shared_ptr<arrow::Buffer> PackBits(const void* bytes, size_t count) {
  std::shared_ptr<arrow::Buffer> bits = NewBuffer((count + 7) / 8);
  uint8_t* const out = bits->mutable_data();
  for (size_t i = 0; i < count; i += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, static_cast<const char*>(bytes) + i, sizeof eight);
    if (count - i < 8) eight &= (uint64_t{1} << (8 * (count - i))) - 1;
    out[i / 8] = (eight * 0x0102'0408'1020'4080) >> 56;
  }
  return bits;
}

}  // namespace

char* GrowingBuffer::Grow(size_t size) {
  capacity_ = std::max({size + 1, 2 * capacity_, expected_});
  if (!buffer_) buffer_ = NewBuffer(0);
  Check(buffer_->Resize(capacity_ + kPadding));
  return data_ = buffer_->mutable_data_as<char>();
}

std::shared_ptr<arrow::Buffer> GrowingBuffer::Take(size_t size) {
  Reserve(size);
  Check(buffer_->Resize(size, /*shrink_to_fit=*/false));
  expected_ = size + (size / 8);
  capacity_ = 0;
  return std::exchange(buffer_, nullptr);
}

ColumnBuilder::ColumnBuilder(Converter converter)
    : converter_(std::move(converter)),
      arrow_type_(ArrowType(converter_.target().type)),
      width_(HasVariableWidth(converter_.target().type) ? sizeof(Offset)
                                                        : std::max(arrow_type_->byte_width(), 1)) {}

bool ColumnBuilder::Stage(RowBlock::ColumnView values) {
  staged_rows_ = values.size;
  staged_counts_ = {};
  if (valid_.size() < rows_ + values.size + 8) valid_.resize(2 * (rows_ + values.size + 8));
  const ValueTarget& target = converter_.target();
  const auto copying = [&](Kind kind) { return target.only_null ? Kind::kNull : kind; };
  switch (target.type.id) {
    case TypeId::kInt64:
      return StageNumbers(values, copying(Kind::kInteger));
    case TypeId::kDouble:
      return StageNumbers(values, copying(Kind::kReal));
    case TypeId::kText:
      return StageBytes(values, copying(Kind::kText)) && IsStagedUtf8();
    case TypeId::kBlob:
      return StageBytes(values, copying(Kind::kBlob));
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return StageTimestamps(values);
    case TypeId::kJson:
      return StageBytes(values, Kind::kNull);
    default:
      return StageConverted(values);
  }
}

// Leaves the result in the converter if the row is valid.
Outcome ColumnBuilder::ConvertRow(const Value& value, size_t row) {
  const Outcome outcome = converter_.Convert(value);
  if (outcome != Outcome::kExact && outcome < Outcome::kNull) {
    ++staged_counts_[static_cast<size_t>(outcome)];
  }
  valid_[rows_ + row] = outcome < Outcome::kEmptyAsNull ? 1 : 0;
  return outcome;
}

// Values of `kind` are as Arrow wants them already.
bool ColumnBuilder::StageNumbers(RowBlock::ColumnView values, Kind kind) {
  auto* const out = reinterpret_cast<uint64_t*>(slots_.Reserve((rows_ + values.size) * 8)) + rows_;
  uint8_t* const valid = &valid_[rows_];
  const uint32_t copied = (1U << static_cast<uint32_t>(kind)) | 1U;  // One test for it and NULL.
  for (size_t row = 0; row < values.size; ++row) {
    const Value value = values[row];
    out[row] = value.bits;
    valid[row] = static_cast<uint8_t>(value.kind != Kind::kNull);
    if (((copied >> static_cast<uint32_t>(value.kind)) & 1) == 0) [[unlikely]] {
      if (ConvertRow(values[row], row) == Outcome::kMisfit) return false;
      out[row] = valid[row] != 0 ? static_cast<uint64_t>(converter_.bits()) : 0;
    }
  }
  return true;
}

bool ColumnBuilder::StageConverted(RowBlock::ColumnView values) {
  char* const out = slots_.Reserve((rows_ + values.size) * width_) + (rows_ * width_);
  for (size_t row = 0; row < values.size; ++row) {
    if (ConvertRow(values[row], row) == Outcome::kMisfit) return false;
    const Int128 bits = valid_[rows_ + row] != 0 ? converter_.bits() : 0;
    std::memcpy(out + (row * width_), &bits, sizeof bits);  // The next row overwrites the excess.
  }
  return true;
}

// Rows often come in the order of their times, so that most share a minute with the one before.
bool ColumnBuilder::StageTimestamps(RowBlock::ColumnView values) {
  constexpr size_t kMinuteSize = 16;
  auto* const out = reinterpret_cast<int64_t*>(slots_.Reserve((rows_ + values.size) * 8)) + rows_;
  uint8_t* const valid = &valid_[rows_];
  const char* minute_text = nullptr;
  int64_t minute = 0;
  for (size_t row = 0; row < values.size; ++row) {
    const Value& value = values[row];
    const int64_t seconds = SecondsOf(value);
    if (seconds >= 0 && minute_text != nullptr &&
        std::memcmp(value.bytes().data(), minute_text, kMinuteSize) == 0) {
      out[row] = minute + (seconds * kMicrosPerSecond);
      valid[row] = 1;
      continue;
    }
    const Outcome outcome = ConvertRow(value, row);
    if (outcome == Outcome::kMisfit) return false;
    out[row] = valid[row] != 0 ? static_cast<int64_t>(converter_.bits()) : 0;
    if (seconds >= 0 && outcome == Outcome::kExact) {
      minute_text = value.bytes().data();
      minute = out[row] - (seconds * kMicrosPerSecond);
    }
  }
  return true;
}

bool ColumnBuilder::StageBytes(RowBlock::ColumnView values, Kind kind) {
  auto* const offsets =
      reinterpret_cast<Offset*>(slots_.Reserve((rows_ + values.size + 1) * width_)) + rows_;
  uint8_t* const valid = &valid_[rows_];
  const uint32_t copied = (1U << static_cast<uint32_t>(kind)) | 1U;
  size_t end = text_size_;
  char* text = text_.Reserve(end);
  size_t capacity = text_.capacity();
  for (size_t row = 0; row < values.size; ++row) {
    const Value value = values[row];
    offsets[row] = static_cast<Offset>(end);
    if (((copied >> static_cast<uint32_t>(value.kind)) & 1) != 0 && end + value.size < capacity)
        [[likely]] {
      valid[row] = static_cast<uint8_t>(value.kind != Kind::kNull);
      const auto blank = reinterpret_cast<uint64_t>(kBlank.data());
      const uint64_t from = value.bits | (blank & -static_cast<uint64_t>(value.bits == 0));
      CopyPadded(text + end, reinterpret_cast<const char*>(from), value.size);
      end += value.size;
      continue;
    }
    if (ConvertRow(values[row], row) == Outcome::kMisfit) return false;
    const std::string_view bytes = valid[row] != 0 ? converter_.bytes() : "";
    text = text_.Reserve(end + bytes.size());
    capacity = text_.capacity();
    end += bytes.copy(text + end, bytes.size());
  }
  staged_text_end_ = end;
  return true;
}

bool ColumnBuilder::IsStagedUtf8() {
  char* const text = text_.Reserve(staged_text_end_);
  const std::string_view staged(text + text_size_, staged_text_end_ - text_size_);
  if (IsAscii(staged)) return true;
  const Offset* const offsets = reinterpret_cast<Offset*>(slots_.Reserve(0)) + rows_;
  text[staged_text_end_] = 0;  // Empty values at the end start here.
  bool split = false;
  for (size_t row = 0; row < staged_rows_; ++row) split |= IsContinuationByte(text[offsets[row]]);
  return !split && IsUtf8(staged);
}

void ColumnBuilder::Commit(OutcomeCounts& counts) {
  rows_ += staged_rows_;
  text_size_ = staged_text_end_;
  for (size_t i = 0; i < counts.size(); ++i) counts[i] += staged_counts_[i];
}

std::shared_ptr<arrow::ArrayData> ColumnBuilder::Finish() {
  const size_t rows = std::exchange(rows_, 0);
  std::shared_ptr<arrow::Buffer> validity;
  if (rows > 0 && std::memchr(valid_.data(), 0, rows) != nullptr) {
    validity = PackBits(valid_.data(), rows);
  }
  arrow::BufferVector buffers = {validity};
  const DataType& type = converter_.target().type;
  if (HasVariableWidth(type)) {
    reinterpret_cast<Offset*>(slots_.Reserve((rows + 1) * width_))[rows] = text_size_;
    buffers.push_back(slots_.Take((rows + 1) * width_));
    buffers.push_back(text_.Take(std::exchange(text_size_, 0)));
  } else if (type.id == TypeId::kBoolean) {
    buffers.push_back(PackBits(slots_.Reserve(rows), rows));
  } else {
    buffers.push_back(slots_.Take(rows * width_));
  }
  auto array = arrow::ArrayData::Make(arrow_type_, rows, std::move(buffers));
  array->GetNullCount();  // It is counted on first use, and some readers take the field as it is.
  return array;
}

}  // namespace tarn
