#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "catalog/table.h"
#include "lake/parquet/compression.h"
#include "lake/parquet/row_group.h"

namespace parquet::arrow {
class FileReader;
}

namespace tarn {

// Reads one of tarn's own data files. Failures throw kLake and name the file. Not thread-safe.
class DataFileReader {
 public:
  // `path` is the file itself or its published link. `layout` must outlive the reader.
  DataFileReader(std::string path, const TableLayout& layout, PartitionValues partition);
  DataFileReader(const DataFileReader&) = delete;
  DataFileReader& operator=(const DataFileReader&) = delete;
  ~DataFileReader();

  int row_groups() const;

  // A row group with all of the layout's columns, or with only those that the file holds.
  std::shared_ptr<arrow::RecordBatch> Read(int group);
  std::shared_ptr<arrow::RecordBatch> ReadStored(int group);

  // Some rows of a row group, given in rising order.
  std::shared_ptr<arrow::RecordBatch> ReadRows(int group, std::span<const uint32_t> rows);
  // One of the layout's columns.
  std::shared_ptr<arrow::Array> ReadColumn(int group, size_t column);

  // What the footer says of a row group, without its bytes.
  RowGroup Outline(int group) const;
  // A row group as it is encoded, unless it was compressed in another way.
  std::optional<RowGroup> ReadEncoded(int group, const Compression& compression);

 private:
  template <typename Action>
  auto Guarded(Action action) const;

  std::shared_ptr<arrow::RecordBatch> WithPartition(const arrow::RecordBatch& stored) const;

  std::string path_;
  const TableLayout& layout_;
  PartitionValues partition_;
  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  // Threads share it. ThreadSanitizer sees that only if tarn, not libparquet, lets go of it last.
  std::shared_ptr<const void> footer_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
};

// WideHash of a whole file, as DataFile::hash has it.
std::string HashFile(const std::string& path);

// Whether `path` holds the bytes that were committed as `file`. CheckSound throws kLake if not.
bool IsSound(const std::string& path, const DataFile& file);
void CheckSound(const std::string& path, const DataFile& file);

}  // namespace tarn
