#include "lake/parquet/footer.h"

#include <arrow/io/memory.h>
#include <fmt/format.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <cmath>
#include <cstring>
#include <map>

#include "lake/arrow_types.h"
#include "lake/value_text.h"

namespace tarn {
namespace {

void DescribeChunk(const Chunk& chunk, int64_t offset, parquet::ColumnChunkMetaDataBuilder& out) {
  parquet::EncodedStatistics stats;
  stats.set_null_count(chunk.nulls);
  if (chunk.bounds) {
    stats.set_min(chunk.bounds->min).set_max(chunk.bounds->max);
    stats.is_min_value_exact = stats.is_max_value_exact = true;
  }
  out.SetStatistics(stats);
  std::map<parquet::Encoding::type, int32_t> dictionary_pages;
  std::map<parquet::Encoding::type, int32_t> data_pages;
  for (const Chunk::Pages& pages : chunk.pages) {
    (pages.of_dictionary ? dictionary_pages
                         : data_pages)[static_cast<parquet::Encoding::type>(pages.encoding)] =
        pages.count;
  }
  const bool has_dictionary = chunk.dictionary_bytes > 0;
  out.Finish(chunk.values, has_dictionary ? offset : 0, -1, offset + chunk.dictionary_bytes,
             chunk.bytes, chunk.uncompressed_bytes, has_dictionary, data_pages.size() > 1,
             dictionary_pages, data_pages);
}

template <typename Value>
Value Load(std::string_view plain) {
  Value value;
  std::memcpy(&value, plain.data(), sizeof value);
  return value;
}

double LoadFloat(std::string_view plain) {
  return plain.size() == 4 ? Load<float>(plain) : Load<double>(plain);
}

int64_t LoadInteger(const DataType& type, std::string_view plain) {
  if (plain.size() == 1) return Load<uint8_t>(plain);
  if (plain.size() == 8) return Load<int64_t>(plain);
  return type.id == TypeId::kUInt32 ? int64_t{Load<uint32_t>(plain)} : Load<int32_t>(plain);
}

bool Less(const DataType& type, std::string_view a, std::string_view b) {
  if (type.id == TypeId::kText) return a < b;
  if (type.id == TypeId::kUInt64) return Load<uint64_t>(a) < Load<uint64_t>(b);
  return type.IsFloat() ? LoadFloat(a) < LoadFloat(b) : LoadInteger(type, a) < LoadInteger(type, b);
}

// DuckLake's bounds cannot hold a NUL.
std::optional<std::string> TextBound(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  return std::string(text);
}

// DuckLake spells a FLOAT that it looks for as a bare number, and takes one with an exponent for a
// DOUBLE, which may lie just outside an exact bound.
std::string FloatBound(float value, float outward) {
  const std::string text = fmt::format("{}", value);
  return text.find('e') == std::string::npos ? text
                                             : fmt::format("{}", std::nextafter(value, outward));
}

std::optional<std::string> BoundText(const DataType& type, std::string_view plain, float outward) {
  if (type.id == TypeId::kText) return TextBound(plain);
  if (type.id == TypeId::kFloat) return FloatBound(Load<float>(plain), outward);
  if (type.id == TypeId::kDouble) return fmt::format("{}", Load<double>(plain));
  return IntegerText(type, LoadInteger(type, plain));
}

ColumnStats LeafStats(const FileFormat::Leaf& leaf, size_t index,
                      std::span<const RowGroup> groups) {
  const DataType& type = leaf.type;
  ColumnStats stats{.column_id = leaf.column_id};
  bool bounded = type.id <= TypeId::kText && type.precision <= 18;
  const std::string* min = nullptr;
  const std::string* max = nullptr;
  for (const RowGroup& group : groups) {
    const Chunk& chunk = group.chunks[index];
    stats.bytes += chunk.bytes;
    stats.values += chunk.values - chunk.nulls;
    stats.nulls += chunk.nulls;
    if (chunk.values == chunk.nulls) continue;
    bounded = bounded && chunk.bounds;
    if (!bounded) continue;
    if (min == nullptr || Less(type, chunk.bounds->min, *min)) min = &chunk.bounds->min;
    if (max == nullptr || Less(type, *max, chunk.bounds->max)) max = &chunk.bounds->max;
  }
  if (type.IsFloat()) stats.contains_nan = !bounded;
  if (bounded && min != nullptr) {
    stats.min = BoundText(type, *min, -INFINITY);
    stats.max = BoundText(type, *max, INFINITY);
  }
  return stats;
}

}  // namespace

std::string EncodeFooter(const FileFormat& format, std::span<const RowGroup> groups) {
  const auto file =
      parquet::FileMetaDataBuilder::Make(&format.parquet_schema(), format.properties());
  int64_t offset = std::ssize(kParquetMagic);
  for (const RowGroup& group : groups) {
    parquet::RowGroupMetaDataBuilder& described = *file->AppendRowGroup();
    described.set_num_rows(group.rows);
    int64_t uncompressed_bytes = 0;
    for (const Chunk& chunk : group.chunks) {
      DescribeChunk(chunk, offset, *described.NextColumnChunk());
      offset += chunk.bytes;
      uncompressed_bytes += chunk.uncompressed_bytes;
    }
    described.Finish(uncompressed_bytes);
  }
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
  parquet::WriteFileMetaData(*file->Finish(), out.get());
  return Unwrap(out->Finish())->ToString();
}

std::vector<ColumnStats> FileStats(const FileFormat& format, std::span<const RowGroup> groups,
                                   const PartitionValues& partition) {
  std::vector<ColumnStats> stats;
  stats.reserve(format.leaves().size() + partition.size());
  for (size_t i = 0; i < format.leaves().size(); ++i) {
    stats.push_back(LeafStats(format.leaves()[i], i, groups));
  }
  int64_t rows = 0;
  for (const RowGroup& group : groups) rows += group.rows;
  const TableLayout& layout = format.layout();
  const std::vector<int64_t> ids = layout.ColumnIds();
  for (size_t i = 0; i < partition.size(); ++i) {
    const size_t column = layout.partition_keys[i];
    const std::optional<std::string>& value = partition[i];
    std::optional<std::string> bound = value ? TextBound(*value) : std::nullopt;
    if (bound && layout.columns[column].type.id == TypeId::kBoolean) {
      bound = *bound == "true" ? "1" : "0";
    }
    stats.push_back({.column_id = ids[column],
                     .values = value ? rows : 0,
                     .nulls = value ? 0 : rows,
                     .min = bound,
                     .max = bound});
  }
  return stats;
}

}  // namespace tarn
