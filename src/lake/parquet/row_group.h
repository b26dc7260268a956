#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace parquet {
class ColumnChunkMetaData;
}

namespace tarn {

class FileFormat;
class RowRuns;

// What a file's footer says of one leaf column in one row group.
struct Chunk {
  struct Pages {
    int16_t encoding;  // parquet::Encoding::type
    bool of_dictionary;
    int32_t count;
  };
  // In Parquet's plain encoding.
  struct Bounds {
    std::string min;
    std::string max;
  };

  int64_t bytes = 0;
  int64_t uncompressed_bytes = 0;
  int64_t dictionary_bytes = 0;  // Of the page that comes first, if it has one.
  int64_t values = 0;            // NULLs too.
  int64_t nulls = 0;
  std::optional<Bounds> bounds;  // None for floats with NaN, long text and nested columns.
  std::vector<Pages> pages;

  static Chunk FromMetadata(const parquet::ColumnChunkMetaData& metadata);
};

// Encoded rows that can be appended to any file of their format as they are. This lets threads
// encode for one file at once, and lets a rewrite copy what it does not change.
struct RowGroup {
  int64_t rows = 0;
  std::vector<Chunk> chunks;
  std::shared_ptr<arrow::Buffer> bytes;  // The chunks, end to end.
};

// `rows` have the format's stored columns. The same rows always give the same bytes.
RowGroup EncodeRowGroup(const FileFormat& format, const RowRuns& rows);

}  // namespace tarn
