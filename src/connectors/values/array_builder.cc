#include "connectors/values/array_builder.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include <utility>

#include "lake/arrow_types.h"

namespace tarn {

ArrayBuilder::ArrayBuilder(const DataType& type)
    : type_(ArrowType(type)),
      id_(type.id),
      has_bytes_(HasVariableWidth(type)),
      width_(std::max(type_->byte_width(), 1)) {
  if (has_bytes_ || type.id == TypeId::kList) width_ = sizeof(int32_t);
  children_.reserve(type.children.size());
  for (const Column& child : type.children) children_.emplace_back(child.type);
}

Outcome ArrayBuilder::AddConverted(Converter& converter, const Value& value) {
  const Outcome outcome = converter.Convert(value);
  if (outcome == Outcome::kMisfit) return outcome;
  if (outcome >= Outcome::kEmptyAsNull) {
    AddNull();
  } else if (has_bytes_) {
    AddBytes(converter.bytes());
  } else {
    Add(converter.bits());
  }
  return outcome;
}

void ArrayBuilder::AddNull() {
  nulls_.push_back(size_);
  if (id_ != TypeId::kStruct) return Add(static_cast<Int128>(NextStart()));
  StartStruct();
  for (ArrayBuilder& child : children_) child.AddNull();
}

void ArrayBuilder::Truncate(size_t size) {
  if (size >= size_) return;
  size_ = size;
  while (!nulls_.empty() && nulls_.back() >= size) nulls_.pop_back();
  const auto start = [&] { return reinterpret_cast<const int32_t*>(slots_.Reserve(0))[size]; };
  if (has_bytes_) end_ = start();
  for (ArrayBuilder& child : children_) child.Truncate(id_ == TypeId::kList ? start() : size);
}

std::shared_ptr<arrow::Buffer> ArrayBuilder::TakeValidity(size_t size) {
  if (nulls_.empty()) return nullptr;
  std::shared_ptr<arrow::Buffer> bits = Unwrap(arrow::AllocateBitmap(static_cast<int64_t>(size)));
  std::memset(bits->mutable_data(), 0xff, bits->size());
  for (const uint32_t row : nulls_) arrow::bit_util::ClearBit(bits->mutable_data(), row);
  nulls_.clear();
  return bits;
}

std::shared_ptr<arrow::ArrayData> ArrayBuilder::Finish() {
  const size_t size = size_;
  const int64_t nulls = std::ssize(nulls_);
  arrow::BufferVector buffers = {TakeValidity(size)};
  arrow::ArrayDataVector children;
  if (has_bytes_ || id_ == TypeId::kList) {
    Add(static_cast<int32_t>(NextStart()));
    buffers.push_back(slots_.Take(size_ * width_));
    if (has_bytes_) buffers.push_back(bytes_.Take(std::exchange(end_, 0)));
  } else if (type_->id() == arrow::Type::BOOL) {
    buffers.push_back(Unwrap(arrow::AllocateEmptyBitmap(static_cast<int64_t>(size))));
    uint8_t* const bits = buffers[1]->mutable_data();
    const char* const flags = slots_.Reserve(0);
    for (size_t i = 0; i < size; ++i) bits[i / 8] |= (flags[i] & 1) << (i % 8);
  } else if (id_ != TypeId::kStruct) {
    buffers.push_back(slots_.Take(size * width_));
  }
  for (ArrayBuilder& child : children_) children.push_back(child.Finish());
  size_ = 0;
  return arrow::ArrayData::Make(type_, static_cast<int64_t>(size), std::move(buffers),
                                std::move(children), nulls);
}

}  // namespace tarn
