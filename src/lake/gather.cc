#include "lake/gather.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>
#include <arrow/util/byte_size.h>

#include <cstring>

#include "lake/arrow_types.h"

// Arrow's Take and Concatenate serve every type, but spend more on each value and each run than
// the copying itself. The types that make up nearly all data are copied here.
namespace tarn {
namespace {

using BufferPointer = std::shared_ptr<arrow::Buffer>;

// Short text is copied as one block of this size, whatever its length.
constexpr int64_t kBlock = 64;

BufferPointer Allocate(int64_t bytes) { return Unwrap(arrow::AllocateBuffer(bytes)); }

bool IsBytes(const arrow::ArrayData& data) { return arrow::is_binary_like(data.type->id()); }

template <typename Value>
BufferPointer TakeFixed(const arrow::ArrayData& data, std::span<const uint32_t> rows) {
  BufferPointer buffer = Allocate(std::ssize(rows) * int64_t{sizeof(Value)});
  const auto* from = data.GetValues<Value>(1);
  auto* to = buffer->mutable_data_as<Value>();
  for (const uint32_t row : rows) *to++ = from[row];
  return buffer;
}

arrow::BufferVector TakeBytes(const arrow::ArrayData& data, std::span<const uint32_t> rows) {
  const auto* offsets = data.GetValues<int32_t>(1);
  BufferPointer ends = Allocate((std::ssize(rows) + 1) * 4);
  auto* end = ends->mutable_data_as<int32_t>();
  int32_t size = 0;
  *end++ = 0;
  for (const uint32_t row : rows) *end++ = size += offsets[row + 1] - offsets[row];

  BufferPointer bytes = Allocate(size + kBlock);
  if (size == 0) return {nullptr, ends, bytes};
  const uint8_t* from = data.buffers[2]->data();
  const int64_t last_block = data.buffers[2]->size() - kBlock;
  uint8_t* to = bytes->mutable_data();
  for (const uint32_t row : rows) {
    const int32_t start = offsets[row];
    const int32_t length = offsets[row + 1] - start;
    if (length <= kBlock && start <= last_block) {
      std::memcpy(to, from + start, kBlock / 4);
      if (length > kBlock / 4)
        std::memcpy(to + (kBlock / 4), from + start + (kBlock / 4), kBlock * 3 / 4);
    } else {
      std::memcpy(to, from + start, length);
    }
    to += length;
  }
  return {nullptr, ends, bytes};
}

BufferPointer TakeValidity(const arrow::ArrayData& data, std::span<const uint32_t> rows) {
  if (data.GetNullCount() == 0) return nullptr;
  BufferPointer bitmap = Allocate(arrow::bit_util::BytesForBits(std::ssize(rows)));
  const uint8_t* from = data.buffers[0]->data();
  uint8_t* to = bitmap->mutable_data();
  for (size_t first = 0; first < rows.size(); first += 8) {
    unsigned bits = 0;
    for (size_t bit = 0; bit < std::min<size_t>(8, rows.size() - first); ++bit) {
      bits |= static_cast<unsigned>(arrow::bit_util::GetBit(from, data.offset + rows[first + bit]))
              << bit;
    }
    *to++ = static_cast<uint8_t>(bits);
  }
  return bitmap;
}

using Runs = std::span<const RowRuns::Run>;

BufferPointer JoinValidity(Runs runs, int column, int64_t size) {
  BufferPointer bitmap;
  int64_t row = 0;
  for (const RowRuns::Run& run : runs) {
    const arrow::ArrayData& data = *(*run.columns)[column];
    if (data.MayHaveNulls()) {
      if (!bitmap) {
        bitmap = Allocate(arrow::bit_util::BytesForBits(size));
        std::memset(bitmap->mutable_data(), 0xff, bitmap->size());
      }
      arrow::internal::CopyBitmap(data.buffers[0]->data(), data.offset + run.first, run.count,
                                  bitmap->mutable_data(), row);
    }
    row += run.count;
  }
  return bitmap;
}

BufferPointer JoinFixed(Runs runs, int column, int64_t size, int64_t width) {
  BufferPointer buffer = Allocate(size * width);
  uint8_t* to = buffer->mutable_data();
  for (const RowRuns::Run& run : runs) {
    const arrow::ArrayData& data = *(*run.columns)[column];
    std::memcpy(to, data.buffers[1]->data() + ((data.offset + run.first) * width),
                run.count * width);
    to += run.count * width;
  }
  return buffer;
}

arrow::BufferVector JoinBytes(Runs runs, int column, int64_t size) {
  BufferPointer ends = Allocate((size + 1) * 4);
  auto* end = ends->mutable_data_as<int32_t>();
  int64_t total = 0;
  *end++ = 0;
  for (const RowRuns::Run& run : runs) {
    const int32_t* offsets = (*run.columns)[column]->GetValues<int32_t>(1) + run.first;
    const int64_t shift = total - offsets[0];
    for (int32_t i = 1; i <= run.count; ++i) *end++ = static_cast<int32_t>(offsets[i] + shift);
    total += offsets[run.count] - offsets[0];
  }
  if (total > INT32_MAX) Check(arrow::Status::CapacityError("a row group holds over 2 GB of text"));

  BufferPointer bytes = Allocate(total + kBlock);
  uint8_t* to = bytes->mutable_data();
  for (const RowRuns::Run& run : runs) {
    const arrow::ArrayData& data = *(*run.columns)[column];
    const int32_t* offsets = data.GetValues<int32_t>(1) + run.first;
    const int32_t length = offsets[run.count] - offsets[0];
    if (length > 0) std::memcpy(to, data.buffers[2]->data() + offsets[0], length);
    to += length;
  }
  return {nullptr, ends, bytes};
}

}  // namespace

std::shared_ptr<arrow::Array> TakeRows(const arrow::Array& array, std::span<const uint32_t> rows) {
  const arrow::ArrayData& data = *array.data();
  arrow::BufferVector buffers;
  if (IsBytes(data)) {
    buffers = TakeBytes(data, rows);
  } else if (data.type->byte_width() == 8) {
    buffers = {nullptr, TakeFixed<uint64_t>(data, rows)};
  } else if (data.type->byte_width() == 4) {
    buffers = {nullptr, TakeFixed<uint32_t>(data, rows)};
  } else {
    const arrow::UInt32Array indexes(std::ssize(rows),
                                     arrow::Buffer::Wrap(rows.data(), rows.size()));
    return Unwrap(arrow::compute::Take(array, indexes));
  }
  buffers[0] = TakeValidity(data, rows);
  return arrow::MakeArray(arrow::ArrayData::Make(data.type, std::ssize(rows), std::move(buffers)));
}

std::shared_ptr<arrow::RecordBatch> TakeRows(const arrow::RecordBatch& batch,
                                             std::span<const uint32_t> rows) {
  arrow::ArrayVector columns;
  for (const auto& column : batch.columns()) columns.push_back(TakeRows(*column, rows));
  return arrow::RecordBatch::Make(batch.schema(), std::ssize(rows), columns);
}

Rows TakeRows(const Rows& from, std::span<const uint32_t> rows) {
  Rows taken{.values = TakeRows(*from.values, rows),
             .positions = std::vector<Position>(rows.size())};
  for (size_t i = 0; i < rows.size(); ++i) taken.positions[i] = from.positions[rows[i]];
  return taken;
}

int64_t SizeInMemory(const Rows& rows) {
  return arrow::util::TotalBufferSize(*rows.values) +
         (std::ssize(rows.positions) * int64_t{sizeof(Position)});
}

void RowRuns::Append(std::shared_ptr<const Rows> batch, int64_t first, int64_t count) {
  if (count == 0) return;
  const arrow::ArrayDataVector* columns = &batch->values->column_data();
  runs_.push_back(
      {std::move(batch), columns, static_cast<int32_t>(first), static_cast<int32_t>(count)});
  size_ += count;
}

void RowRuns::Append(Rows batch) {
  const int64_t count = batch.values->num_rows();
  Append(std::make_shared<const Rows>(std::move(batch)), 0, count);
}

void RowRuns::Append(const RowRuns& other) {
  runs_.insert(runs_.end(), other.runs_.begin(), other.runs_.end());
  size_ += other.size_;
}

std::shared_ptr<arrow::Array> RowRuns::Column(int column) const {
  const arrow::ArrayData& sample = *(*runs_.front().columns)[column];
  arrow::BufferVector buffers;
  if (IsBytes(sample)) {
    buffers = JoinBytes(runs_, column, size_);
  } else if (sample.type->byte_width() > 0) {
    buffers = {nullptr, JoinFixed(runs_, column, size_, sample.type->byte_width())};
  } else {
    arrow::ArrayVector pieces;
    for (const Run& run : runs_) {
      pieces.push_back(arrow::MakeArray((*run.columns)[column]->Slice(run.first, run.count)));
    }
    return Unwrap(arrow::Concatenate(pieces));
  }
  buffers[0] = JoinValidity(runs_, column, size_);
  return arrow::MakeArray(arrow::ArrayData::Make(sample.type, size_, std::move(buffers)));
}

std::vector<Position> RowRuns::Positions() const {
  std::vector<Position> positions;
  positions.reserve(size_);
  for (const Run& run : runs_) {
    const auto first = run.batch->positions.begin() + run.first;
    positions.insert(positions.end(), first, first + run.count);
  }
  return positions;
}

Rows RowRuns::Joined() const {
  const auto& schema = runs_.front().batch->values->schema();
  arrow::ArrayVector columns;
  for (int i = 0; i < schema->num_fields(); ++i) columns.push_back(Column(i));
  return {.values = arrow::RecordBatch::Make(schema, size_, columns), .positions = Positions()};
}

}  // namespace tarn
