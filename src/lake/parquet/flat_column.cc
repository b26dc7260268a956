#include "lake/parquet/flat_column.h"

#include <arrow/array/array_base.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/compression.h>
#include <parquet/column_page.h>
#include <parquet/column_writer.h>

#include <array>
#include <cmath>
#include <cstring>

#include "lake/arrow_types.h"
#include "lake/buffers.h"
#include "lake/dictionary.h"
#include "lake/parquet/encodings.h"
#include "lake/zstd_frame.h"

namespace tarn {
namespace {

using parquet::Encoding;

constexpr int64_t kShortText = 64;  // Bytes to a value, on average.
constexpr size_t kLongestBound = 256;
constexpr size_t kLargestDictionary = 1 << 16;
constexpr Compression kUncompressed = {.codec = arrow::Compression::UNCOMPRESSED,
                                       .level = arrow::util::kUseDefaultCompressionLevel};

// Arrow's codec would make a new context for each page.
std::shared_ptr<arrow::Buffer> Zstd(const arrow::Buffer& bytes, const ZstdOptions& options) {
  const std::shared_ptr<arrow::Buffer> frame = NewBuffer(ZstdBound(bytes.size()));
  const size_t size =
      CompressZstd(std::string_view(bytes), frame->mutable_span_as<char>(), options);
  return arrow::SliceBuffer(frame, 0, static_cast<int64_t>(size));
}

// Writes a chunk: a dictionary page if there is one, then one data page.
class ChunkWriter {
 public:
  ChunkWriter(const arrow::ArrayData& data, const Compression& compression,
              const std::shared_ptr<arrow::io::OutputStream>& out)
      : data_(data),
        compression_(compression),
        out_(out),
        start_(Unwrap(out_->Tell())),
        chunk_{.values = data.length, .nulls = data.GetNullCount()} {}

  void SetBounds(std::string_view min, std::string_view max) {
    if (std::max(min.size(), max.size()) <= kLongestBound) {
      chunk_.bounds = {std::string(min), std::string(max)};
    }
  }

  void WriteDictionary(std::string_view plain, size_t entries) {
    const parquet::DictionaryPage page(std::make_shared<arrow::Buffer>(plain),
                                       static_cast<int32_t>(entries), Encoding::PLAIN);
    chunk_.uncompressed_bytes += Pages(compression_)->WriteDictionaryPage(page);
    chunk_.dictionary_bytes = Unwrap(out_->Tell()) - start_;
    chunk_.pages.push_back({.encoding = Encoding::PLAIN, .of_dictionary = true, .count = 1});
  }

  // `encode` writes at most `bound` bytes at the pointer that it gets, and returns their end.
  template <typename Encode>
  Chunk WriteData(Encoding::type encoding, size_t bound, Encode encode) {
    const auto rows = static_cast<size_t>(data_.length);
    std::shared_ptr<arrow::Buffer> bytes =
        NewBuffer(static_cast<int64_t>(EncodedBound(rows, 0) + bound));
    const uint8_t* validity = chunk_.nulls == 0 ? nullptr : data_.buffers[0]->data();
    const int64_t size =
        encode(EncodeLevels(validity, rows, bytes->mutable_data())) - bytes->data();
    if (size > INT32_MAX) Check(arrow::Status::CapacityError("a page would be over 2 GB"));
    bytes = arrow::SliceBuffer(bytes, 0, size);
    bytes = Compress(
        bytes, encoding == Encoding::DELTA_LENGTH_BYTE_ARRAY && size < kShortText * data_.length);
    chunk_.uncompressed_bytes +=
        Pages(kUncompressed)
            ->WriteDataPage(parquet::DataPageV1(bytes, static_cast<int32_t>(rows), encoding,
                                                Encoding::RLE, Encoding::RLE, size));
    chunk_.bytes = Unwrap(out_->Tell()) - start_;
    chunk_.pages.push_back(
        {.encoding = static_cast<int16_t>(encoding), .of_dictionary = false, .count = 1});
    return std::move(chunk_);
  }

  Chunk WriteIndexes(std::span<const uint32_t> indexes, size_t entries) {
    return WriteData(Encoding::RLE_DICTIONARY, EncodedBound(indexes.size(), 4),
                     [&](uint8_t* out) { return EncodeIndexes(indexes, entries, out); });
  }

 private:
  // It compresses a dictionary page itself, but takes a data page as it is. A codec is slow to
  // make.
  std::unique_ptr<parquet::PageWriter> Pages(const Compression& compression) const {
    return parquet::PageWriter::Open(
        out_, compression.codec, nullptr, -1, -1, arrow::default_memory_pool(), false, nullptr,
        nullptr, false, nullptr, nullptr, arrow::util::CodecOptions(compression.level));
  }

  std::shared_ptr<arrow::Buffer> Compress(const std::shared_ptr<arrow::Buffer>& bytes,
                                          bool short_values) {
    if (compression_.codec == arrow::Compression::UNCOMPRESSED) return bytes;
    if (compression_.codec == arrow::Compression::ZSTD)
      return Zstd(*bytes, {.level = compression_.level, .short_values = short_values});
    const std::shared_ptr<arrow::ResizableBuffer> compressed = NewBuffer(0);
    Pages(compression_)->Compress(*bytes, compressed.get());
    return compressed;
  }

  const arrow::ArrayData& data_;
  const Compression& compression_;
  std::shared_ptr<arrow::io::OutputStream> out_;
  int64_t start_;
  Chunk chunk_;
};

// Even where values come only twice, zstd is slower to find the repeats than a dictionary is.
size_t MostEntries(size_t values) { return std::min(values / 2, kLargestDictionary); }

// Returns each value's index, or nothing once the values prove too varied for a dictionary.
template <typename Value, typename Get>
std::vector<uint32_t> TryDictionary(size_t count, size_t most, Dictionary<Value>& dictionary,
                                    Get get) {
  // Among s values drawn from D, about s * s / 2D repeat. So a short sample tells much of D.
  const size_t sample = std::min(count, static_cast<size_t>(std::sqrt(most) * 6) + 16);
  for (size_t i = 0; i < sample; ++i) dictionary.Add(get(i));
  const size_t distinct = dictionary.values().size();
  if (distinct > most || (sample - distinct) * 2 * most < distinct * distinct) return {};

  std::vector<uint32_t> indexes(count);
  for (size_t i = 0; i < count; ++i) {
    indexes[i] = dictionary.Add(get(i));
    if (indexes[i] > most) return {};
  }
  return indexes;
}

// Parquet stores nothing for a NULL. `extra` more values follow the rows' own.
template <typename Value>
std::span<const Value> PresentValues(const arrow::ArrayData& data, size_t extra,
                                     std::vector<Value>& storage) {
  const std::span<const Value> all(data.GetValues<Value>(1), data.length + extra);
  if (data.GetNullCount() == 0) return all;
  storage.resize(all.size());
  const uint8_t* validity = data.buffers[0]->data();
  size_t count = 0;
  for (int64_t row = 0; row < data.length; ++row) {
    storage[count] = all[row];
    count += static_cast<size_t>(arrow::bit_util::GetBit(validity, row));
  }
  if (extra > 0) storage[count++] = all.back();
  return std::span<const Value>(storage).first(count);
}

template <typename Value>
std::string_view BytesOf(const Value* values, size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(Value)};
}

template <typename Number>
Chunk EncodeNumbers(const arrow::ArrayData& data, ChunkWriter& writer) {
  constexpr bool kFloat = std::is_floating_point_v<Number>;
  using Word = std::conditional_t<sizeof(Number) == 4, uint32_t, uint64_t>;
  std::vector<Number> storage;
  const std::span<const Number> values = PresentValues(data, 0, storage);

  size_t most = MostEntries(values.size());
  if (!values.empty()) {
    Number min = values[0];
    Number max = values[0];
    bool has_nan = false;
    for (const Number value : values) {
      min = std::min(min, value);
      max = std::max(max, value);
      if constexpr (kFloat) has_nan |= std::isnan(value);
    }
    if constexpr (kFloat) {
      // The format asks for this, as the two zeros compare equal.
      if (min == 0) min = -Number{0};
      if (max == 0) max = 0;
    } else {
      // Deltas take about a bit more than the range does. Indexes have to beat that.
      most = std::min<size_t>(most / 2, (static_cast<Word>(max) - static_cast<Word>(min)) / 16);
    }
    if (!has_nan) writer.SetBounds(BytesOf(&min), BytesOf(&max));
  }

  Dictionary<Word> dictionary;
  const std::vector<uint32_t> indexes = TryDictionary(
      values.size(), most, dictionary, [&](size_t i) { return std::bit_cast<Word>(values[i]); });
  if (!indexes.empty()) {
    const std::vector<Word>& entries = dictionary.values();
    writer.WriteDictionary(BytesOf(entries.data(), entries.size()), entries.size());
    return writer.WriteIndexes(indexes, entries.size());
  }
  if constexpr (!kFloat) {
    if (!values.empty()) {
      return writer.WriteData(Encoding::DELTA_BINARY_PACKED,
                              EncodedBound(values.size(), sizeof(Number)),
                              [&](uint8_t* out) { return EncodeDeltas(values, out); });
    }
  }
  return writer.WriteData(Encoding::PLAIN, values.size_bytes(), [&](uint8_t* out) {
    return std::copy_n(reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes(), out);
  });
}

template <typename Get>
void SetTextBounds(size_t count, Get get, ChunkWriter& writer) {
  PrefixedText min = get(0);
  PrefixedText max = min;
  // Values that share a prefix with a bound come at random, so they are picked without a branch.
  std::array<uint32_t, 256> picked;
  for (size_t first = 0; first < count; first += picked.size()) {
    size_t picks = 0;
    for (size_t i = first; i < std::min(count, first + picked.size()); ++i) {
      picked[picks] = static_cast<uint32_t>(i);
      const uint64_t prefix = get(i).prefix;
      picks +=
          static_cast<size_t>(prefix <= min.prefix) | static_cast<size_t>(prefix >= max.prefix);
    }
    for (const uint32_t i : std::span(picked).first(picks)) {
      const PrefixedText value = get(i);
      if (value < min) min = value;
      if (max < value) max = value;
    }
  }
  writer.SetBounds(min.text, max.text);
}

Chunk EncodeBytes(const arrow::ArrayData& data, ChunkWriter& writer) {
  std::vector<int32_t> storage;
  const std::span<const int32_t> offsets = PresentValues(data, 1, storage);
  const size_t count = offsets.size() - 1;
  if (count == 0) return writer.WriteData(Encoding::PLAIN, 0, [](uint8_t* out) { return out; });
  const auto* bytes = data.buffers[2]->data_as<char>();
  const auto get = [&](size_t i) {
    return PrefixedText(bytes + offsets[i], offsets[i + 1] - offsets[i]);
  };

  Dictionary<PrefixedText> dictionary;
  const std::vector<uint32_t> indexes = TryDictionary(count, MostEntries(count), dictionary, get);
  if (!indexes.empty()) {
    const std::vector<PrefixedText>& entries = dictionary.values();
    SetTextBounds(entries.size(), [&](size_t i) { return entries[i]; }, writer);
    std::string plain;
    for (const PrefixedText& entry : entries) {
      const auto length = static_cast<uint32_t>(entry.text.size());
      plain.append(BytesOf(&length)).append(entry.text);
    }
    writer.WriteDictionary(plain, entries.size());
    return writer.WriteIndexes(indexes, entries.size());
  }

  SetTextBounds(count, get, writer);
  std::vector<int32_t> lengths(count);
  for (size_t i = 0; i < count; ++i) lengths[i] = offsets[i + 1] - offsets[i];
  const auto total = static_cast<size_t>(offsets.back() - offsets.front());
  return writer.WriteData(Encoding::DELTA_LENGTH_BYTE_ARRAY, EncodedBound(count, 4) + total,
                          [&](uint8_t* out) {
                            out = EncodeDeltas(lengths, out);
                            std::memcpy(out, bytes + offsets.front(), total);
                            return out + total;
                          });
}

using Encoder = Chunk (*)(const arrow::ArrayData&, ChunkWriter&);

Encoder EncoderFor(const arrow::ArrayData& data) {
  switch (data.type->id()) {
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
      return EncodeNumbers<int32_t>;
    case arrow::Type::INT64:
    case arrow::Type::TIME64:
    case arrow::Type::TIMESTAMP:
      return EncodeNumbers<int64_t>;
    case arrow::Type::FLOAT:
      return EncodeNumbers<float>;
    case arrow::Type::DOUBLE:
      return EncodeNumbers<double>;
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      break;
    default:
      return nullptr;
  }
  // Arrow lets a NULL cover bytes, though none of tarn's sources does so.
  if (data.GetNullCount() > 0) {
    const auto* offsets = data.GetValues<int32_t>(1);
    const uint8_t* validity = data.buffers[0]->data();
    int32_t covered = 0;
    for (int64_t row = 0; row < data.length; ++row) {
      covered |= (offsets[row + 1] - offsets[row]) *
                 static_cast<int32_t>(!arrow::bit_util::GetBit(validity, row));
    }
    if (covered != 0) return nullptr;
  }
  return EncodeBytes;
}

}  // namespace

std::optional<Chunk> EncodeFlatColumn(const arrow::Array& values, const Compression& compression,
                                      const std::shared_ptr<arrow::io::OutputStream>& out) {
  const Encoder encode = EncoderFor(*values.data());
  if (encode == nullptr) return std::nullopt;
  ChunkWriter writer(*values.data(), compression, out);
  return encode(*values.data(), writer);
}

}  // namespace tarn
