#pragma once

#include <arrow/type_fwd.h>
#include <parquet/type_fwd.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/resources.h"
#include "catalog/table.h"
#include "lake/parquet/compression.h"

namespace tarn {

// A row group ends at DuckDB's own size, or earlier if its rows are wide.
inline constexpr int64_t kRowGroupRows = 122'880;
inline constexpr int64_t kRowGroupBytes = int64_t{16} << 20;  // Before encoding.
inline constexpr int64_t kFileBytes = 256'000'000;

// Less than kRowGroupBytes where memory is short: each thread has a row group in several forms.
inline int64_t RowGroupBytes(const Resources& resources) {
  return std::clamp<int64_t>(resources.memory_bytes / resources.threads / 16, 1 << 20,
                             kRowGroupBytes);
}

// What all data files of one layout have in common. Any thread may use it.
class FileFormat {
 public:
  // A column of the file that is not nested.
  struct Leaf {
    int64_t column_id;
    DataType type;
  };

  FileFormat(TableLayout layout, Compression compression);

  const TableLayout& layout() const { return layout_; }
  const Compression& compression() const { return compression_; }
  // The layout's columns that files hold, and their Arrow schema.
  std::span<const size_t> stored_columns() const { return stored_columns_; }
  const std::shared_ptr<arrow::Schema>& stored_schema() const { return stored_schema_; }
  std::span<const Leaf> leaves() const { return leaves_; }
  const parquet::SchemaDescriptor& parquet_schema() const { return *parquet_schema_; }
  const std::shared_ptr<parquet::WriterProperties>& properties() const { return properties_; }

 private:
  std::shared_ptr<arrow::Field> AnnotatedField(const Column& column, int64_t& next_id);

  TableLayout layout_;
  Compression compression_;
  std::vector<size_t> stored_columns_;
  std::shared_ptr<arrow::Schema> stored_schema_;
  std::vector<Leaf> leaves_;
  std::shared_ptr<parquet::WriterProperties> properties_;
  std::shared_ptr<parquet::SchemaDescriptor> parquet_schema_;
};

}  // namespace tarn
