#include "connectors/postgres/types/array_builder.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include <utility>

#include "connectors/postgres/types/binary_form.h"
#include "lake/arrow_types.h"

namespace tarn::postgres {

ArrayBuilder::ArrayBuilder(const DataType& type)
    : type_(ArrowType(type)),
      has_bytes_(HasVariableWidth(type)),
      width_(std::max(type_->byte_width(), 1)) {
  if (has_bytes_ || type.id == TypeId::kList) width_ = sizeof(int32_t);
  if (type.id == TypeId::kStruct) width_ = sizeof(Duration);
  if (type.id == TypeId::kList) elements_ = std::make_unique<ArrayBuilder>(type.children[0].type);
}

void ArrayBuilder::AddNull() {
  nulls_.push_back(size_);
  // Where it starts, or else zero.
  Add(static_cast<Int128>(elements_ ? elements_->size_ : end_));
}

void ArrayBuilder::Truncate(size_t size) {
  if (size >= size_) return;
  size_ = size;
  while (!nulls_.empty() && nulls_.back() >= size) nulls_.pop_back();
  const auto* const starts = reinterpret_cast<const int32_t*>(slots_.Reserve(0));
  if (has_bytes_) end_ = starts[size];
  if (elements_) elements_->Truncate(starts[size]);
}

std::shared_ptr<arrow::Buffer> ArrayBuilder::TakeValidity(size_t size) {
  if (nulls_.empty()) return nullptr;
  std::shared_ptr<arrow::Buffer> bits = Unwrap(arrow::AllocateBitmap(static_cast<int64_t>(size)));
  std::memset(bits->mutable_data(), 0xff, bits->size());
  for (const uint32_t row : nulls_) arrow::bit_util::ClearBit(bits->mutable_data(), row);
  nulls_.clear();
  return bits;
}

arrow::ArrayDataVector ArrayBuilder::SplitIntervals(size_t size,
                                                    const std::shared_ptr<arrow::Buffer>& validity,
                                                    int64_t nulls) {
  arrow::ArrayDataVector parts;
  const char* from = slots_.Reserve(0);
  for (const std::shared_ptr<arrow::Field>& field : type_->fields()) {
    const size_t width = field->type()->byte_width();
    char* const to = bytes_.Reserve(size * width);
    for (size_t i = 0; i < size; ++i) std::memcpy(to + (i * width), from + (i * width_), width);
    parts.push_back(arrow::ArrayData::Make(field->type(), static_cast<int64_t>(size),
                                           {validity, bytes_.Take(size * width)}, nulls));
    from += width;
  }
  return parts;
}

std::shared_ptr<arrow::ArrayData> ArrayBuilder::Finish() {
  const size_t size = size_;
  const int64_t nulls = std::ssize(nulls_);
  arrow::BufferVector buffers = {TakeValidity(size)};
  arrow::ArrayDataVector children;
  if (has_bytes_ || elements_) {
    Add(static_cast<int32_t>(elements_ ? elements_->size_ : end_));
    buffers.push_back(slots_.Take(size_ * width_));
    if (has_bytes_) buffers.push_back(bytes_.Take(std::exchange(end_, 0)));
    if (elements_) children.push_back(elements_->Finish());
  } else if (type_->id() == arrow::Type::STRUCT) {
    children = SplitIntervals(size, buffers[0], nulls);
  } else if (type_->id() == arrow::Type::BOOL) {
    buffers.push_back(Unwrap(arrow::AllocateEmptyBitmap(static_cast<int64_t>(size))));
    uint8_t* const bits = buffers[1]->mutable_data();
    const char* const flags = slots_.Reserve(0);
    for (size_t i = 0; i < size; ++i) bits[i / 8] |= (flags[i] & 1) << (i % 8);
  } else {
    buffers.push_back(slots_.Take(size * width_));
  }
  size_ = 0;
  return arrow::ArrayData::Make(type_, static_cast<int64_t>(size), std::move(buffers),
                                std::move(children), nulls);
}

}  // namespace tarn::postgres
