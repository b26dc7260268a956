#include "lake/gather.h"

#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/compute/api_vector.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <cstring>

#include "lake/arrow_types.h"
#include "lake/buffers.h"

// Arrow's Take and Concatenate serve every type, but spend more on each value and each run than
// the copying itself. The types that make up nearly all data are copied here.
namespace tarn {
namespace {

using BufferPointer = std::shared_ptr<arrow::Buffer>;

// Short text is copied as one block of this size, whatever its length.
constexpr int64_t kBlock = 64;

bool IsBytes(const arrow::ArrayData& data) { return arrow::is_binary_like(data.type->id()); }

template <typename Value>
BufferPointer TakeFixed(const arrow::ArrayData& data, std::span<const uint32_t> rows) {
  BufferPointer buffer = NewBuffer(std::ssize(rows) * int64_t{sizeof(Value)});
  const auto* from = data.GetValues<Value>(1);
  auto* to = buffer->mutable_data_as<Value>();
  for (const uint32_t row : rows) *to++ = from[row];
  return buffer;
}

arrow::BufferVector TakeBytes(const arrow::ArrayData& data, std::span<const uint32_t> rows) {
  const auto* offsets = data.GetValues<int32_t>(1);
  BufferPointer ends = NewBuffer((std::ssize(rows) + 1) * 4);
  auto* end = ends->mutable_data_as<int32_t>();
  int32_t size = 0;
  *end++ = 0;
  for (const uint32_t row : rows) *end++ = size += offsets[row + 1] - offsets[row];

  BufferPointer bytes = NewBuffer(size + kBlock);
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
  BufferPointer bitmap = NewBuffer(arrow::bit_util::BytesForBits(std::ssize(rows)));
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

// Where one run's values of a column lie.
struct Stretch {
  const uint8_t* validity;  // Null if none is NULL.
  const uint8_t* slots;     // Values or offsets, of the run's first row.
  const uint8_t* bytes;
  int64_t first;
  int32_t count;

  const int32_t* offsets() const { return reinterpret_cast<const int32_t*>(slots); }
};
using Stretches = std::span<const Stretch>;

// Runs are short and have mostly left the cache. In a loop of its own, the misses overlap.
std::vector<Stretch> StretchesOf(std::span<const RowRuns::Run> runs, int column, int64_t width) {
  std::vector<Stretch> stretches;
  stretches.reserve(runs.size());
  for (const RowRuns::Run& run : runs) {
    const arrow::ArrayData& data = *(*run.columns)[column];
    const int64_t first = data.offset + run.first;
    stretches.push_back({.validity = data.MayHaveNulls() ? data.buffers[0]->data() : nullptr,
                         .slots = data.buffers[1]->data() + (first * width),
                         .bytes = data.buffers.size() > 2 ? data.GetValues<uint8_t>(2, 0) : nullptr,
                         .first = first,
                         .count = run.count});
  }
  return stretches;
}

// The processor follows a longer stretch by itself.
void Prefetch(const uint8_t* start, int64_t size) {
  for (int64_t at = 0; at < std::min<int64_t>(size, 2048); at += 64) __builtin_prefetch(start + at);
}

BufferPointer JoinValidity(Stretches runs, int64_t size) {
  BufferPointer bitmap;
  int64_t row = 0;
  for (const Stretch& run : runs) {
    if (run.validity != nullptr) {
      if (!bitmap) {
        bitmap = NewBuffer(arrow::bit_util::BytesForBits(size));
        std::memset(bitmap->mutable_data(), 0xff, bitmap->size());
      }
      arrow::internal::CopyBitmap(run.validity, run.first, run.count, bitmap->mutable_data(), row);
    }
    row += run.count;
  }
  return bitmap;
}

BufferPointer JoinFixed(Stretches runs, int64_t size, int64_t width) {
  BufferPointer buffer = NewBuffer(size * width);
  uint8_t* to = buffer->mutable_data();
  for (size_t i = 0; i < runs.size(); ++i) {
    if (i + 1 < runs.size()) Prefetch(runs[i + 1].slots, runs[i + 1].count * width);
    to = std::copy_n(runs[i].slots, runs[i].count * width, to);
  }
  return buffer;
}

arrow::BufferVector JoinBytes(Stretches runs, int64_t size) {
  BufferPointer ends = NewBuffer((size + 1) * 4);
  auto* end = ends->mutable_data_as<uint32_t>();
  int64_t total = 0;
  *end++ = 0;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (i + 1 < runs.size()) Prefetch(runs[i + 1].slots, int64_t{runs[i + 1].count} * 4);
    const std::span offsets(runs[i].offsets(), runs[i].count + 1);
    const auto shift = static_cast<uint32_t>(total - offsets[0]);
    for (const int32_t offset : offsets.subspan(1)) *end++ = static_cast<uint32_t>(offset) + shift;
    total += offsets.back() - offsets[0];
  }
  if (total > INT32_MAX) Check(arrow::Status::CapacityError("a row group holds over 2 GB of text"));

  const auto text_of = [](const Stretch& run) {
    return std::span(run.bytes + run.offsets()[0], run.bytes + run.offsets()[run.count]);
  };
  BufferPointer bytes = NewBuffer(total + kBlock);
  uint8_t* to = bytes->mutable_data();
  for (size_t i = 0; i < runs.size(); ++i) {
    if (i + 1 < runs.size())
      Prefetch(text_of(runs[i + 1]).data(), std::ssize(text_of(runs[i + 1])));
    to = std::ranges::copy(text_of(runs[i]), to).out;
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
  const int64_t width = IsBytes(sample) ? 4 : sample.type->byte_width();
  if (width <= 0) {
    arrow::ArrayVector pieces;
    for (const Run& run : runs_) {
      pieces.push_back(arrow::MakeArray((*run.columns)[column]->Slice(run.first, run.count)));
    }
    return Unwrap(arrow::Concatenate(pieces));
  }
  const std::vector<Stretch> runs = StretchesOf(runs_, column, width);
  arrow::BufferVector buffers = IsBytes(sample)
                                    ? JoinBytes(runs, size_)
                                    : arrow::BufferVector{nullptr, JoinFixed(runs, size_, width)};
  buffers[0] = JoinValidity(runs, size_);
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
