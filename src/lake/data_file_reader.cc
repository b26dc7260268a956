#include "lake/data_file_reader.h"

#include <arrow/array/concatenate.h>
#include <arrow/io/file.h>
#include <arrow/table.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "lake/arrow_types.h"
#include "lake/gather.h"
#include "lake/value_text.h"

namespace tarn {
namespace {

Error Unreadable(const std::string& path, std::string_view reason) {
  return Error(ErrorKind::kLake, fmt::format("cannot read '{}': {}", path, reason))
      .WithHint("`tarn verify` lists damaged files, and a sync with --full writes them again");
}

// Work is shared out by row group, so the next reader most often wants the same file's footer.
std::unique_ptr<parquet::ParquetFileReader> OpenParquet(
    const std::string& path, const std::shared_ptr<arrow::io::RandomAccessFile>& file) {
  static std::mutex mutex;
  static std::string last_stamp;
  static std::shared_ptr<parquet::FileMetaData> last_footer;

  const std::string stamp = fmt::format("{} {}", path, Unwrap(file->GetSize()));
  std::unique_lock lock(mutex);
  if (stamp != last_stamp) last_footer.reset();
  const std::shared_ptr<parquet::FileMetaData> known = last_footer;
  lock.unlock();
  auto reader = parquet::ParquetFileReader::Open(file, parquet::default_reader_properties(), known);
  lock.lock();
  last_stamp = stamp;
  last_footer = reader->metadata();
  return reader;
}

}  // namespace

template <typename Action>
auto DataFileReader::Guarded(Action action) const {
  try {
    return action();
  } catch (const std::exception& error) {
    throw Unreadable(path_, error.what());
  }
}

DataFileReader::DataFileReader(std::string path, const TableLayout& layout,
                               PartitionValues partition)
    : path_(std::move(path)), layout_(layout), partition_(std::move(partition)) {
  Guarded([&] {
    file_ = Unwrap(arrow::io::ReadableFile::Open(path_));
    parquet::ArrowReaderProperties properties;
    properties.set_pre_buffer(false);  // It would start threads of its own.
    properties.set_arrow_extensions_enabled(false);
    reader_ = Unwrap(parquet::arrow::FileReader::Make(arrow::default_memory_pool(),
                                                      OpenParquet(path_, file_), properties));
    footer_ = reader_->parquet_reader()->metadata();
  });
}

DataFileReader::~DataFileReader() = default;

int DataFileReader::row_groups() const { return reader_->num_row_groups(); }

std::shared_ptr<arrow::RecordBatch> DataFileReader::ReadStored(int group) {
  return Guarded(
      [&] { return Unwrap(Unwrap(reader_->ReadRowGroup(group))->CombineChunksToBatch()); });
}

std::shared_ptr<arrow::RecordBatch> DataFileReader::Read(int group) {
  return WithPartition(*ReadStored(group));
}

std::shared_ptr<arrow::RecordBatch> DataFileReader::ReadRows(int group,
                                                             std::span<const uint32_t> rows) {
  const std::shared_ptr<arrow::RecordBatch> all = ReadStored(group);
  if (!rows.empty() && rows.back() >= all->num_rows()) throw Unreadable(path_, "it lacks rows");
  return WithPartition(*TakeRows(*all, rows));
}

std::shared_ptr<arrow::RecordBatch> DataFileReader::WithPartition(
    const arrow::RecordBatch& stored) const {
  arrow::ArrayVector columns(layout_.columns.size());
  for (size_t i = 0; i < partition_.size(); ++i) {
    const size_t key = layout_.partition_keys[i];
    columns[key] = RepeatValue(layout_.columns[key].type, partition_[i], stored.num_rows());
  }
  return Guarded([&] {
    size_t next = 0;
    for (auto& column : columns) {
      if (!column) column = stored.columns().at(next++);
    }
    auto batch =
        arrow::RecordBatch::Make(ArrowSchemaOf(layout_.columns), stored.num_rows(), columns);
    Check(batch->Validate());
    return batch;
  });
}

std::shared_ptr<arrow::Array> DataFileReader::ReadColumn(int group, size_t column) {
  return Guarded([&] {
    const std::vector<size_t>& keys = layout_.partition_keys;
    if (const auto key = std::ranges::find(keys, column); key != keys.end()) {
      return RepeatValue(layout_.columns[column].type, partition_[key - keys.begin()],
                         reader_->parquet_reader()->metadata()->RowGroup(group)->num_rows());
    }
    const auto field =
        static_cast<int>(column) -
        static_cast<int>(std::ranges::count_if(keys, [&](size_t key) { return key < column; }));
    std::shared_ptr<arrow::ChunkedArray> chunks;
    Check(reader_->RowGroup(group)->Column(field)->Read(&chunks));
    return chunks->num_chunks() == 1 ? chunks->chunk(0)
                                     : Unwrap(arrow::Concatenate(chunks->chunks()));
  });
}

RowGroup DataFileReader::Outline(int group) const {
  const auto metadata = reader_->parquet_reader()->metadata()->RowGroup(group);
  RowGroup outline{.rows = metadata->num_rows()};
  for (int leaf = 0; leaf < metadata->num_columns(); ++leaf) {
    outline.chunks.push_back(Chunk::FromMetadata(*metadata->ColumnChunk(leaf)));
  }
  return outline;
}

std::optional<RowGroup> DataFileReader::ReadEncoded(int group, const Compression& compression) {
  return Guarded([&]() -> std::optional<RowGroup> {
    const auto metadata = reader_->parquet_reader()->metadata()->RowGroup(group);
    const auto first = metadata->ColumnChunk(0);
    if (first->compression() != compression.codec) return std::nullopt;
    RowGroup encoded = Outline(group);
    int64_t size = 0;
    for (const Chunk& chunk : encoded.chunks) size += chunk.bytes;
    encoded.bytes =
        Unwrap(file_->ReadAt(first->data_page_offset() - encoded.chunks[0].dictionary_bytes, size));
    if (encoded.bytes->size() != size) Check(arrow::Status::IOError("it is cut short"));
    return encoded;
  });
}

bool IsSound(const std::string& path, const DataFile& file) {
  return PathExists(path) && HashFile(path) == file.hash;
}

void CheckSound(const std::string& path, const DataFile& file) {
  if (!IsSound(path, file)) throw Unreadable(path, "it is missing or damaged");
}

std::string HashFile(const std::string& path) {
  const File file = File::Open(path, O_RDONLY);
  Hasher hasher;
  std::string buffer(size_t{256} << 10, '\0');
  for (int64_t offset = 0;; offset += std::ssize(buffer)) {
    const size_t size = file.ReadAt(offset, buffer);
    hasher.Add(std::string_view(buffer).substr(0, size));
    if (size < buffer.size()) return hasher.Result().ToHex();
  }
}

}  // namespace tarn
