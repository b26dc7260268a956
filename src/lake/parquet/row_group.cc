#include "lake/parquet/row_group.h"

#include <arrow/array/array_base.h>
#include <arrow/io/memory.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include "lake/arrow_types.h"
#include "lake/buffers.h"
#include "lake/gather.h"
#include "lake/parquet/file_format.h"
#include "lake/parquet/flat_column.h"

namespace tarn {
namespace {

// Has libparquet write the column as a file of its own, and takes the chunks out of that.
void EncodeAnyColumn(const FileFormat& format, int column, const arrow::Array& values,
                     arrow::io::OutputStream& out, std::vector<Chunk>& chunks) {
  const auto sink = Unwrap(arrow::io::BufferOutputStream::Create());
  const auto writer = Unwrap(
      parquet::arrow::FileWriter::Open(arrow::Schema({format.stored_schema()->field(column)}),
                                       arrow::default_memory_pool(), sink, format.properties()));
  Check(writer->NewRowGroup());
  Check(writer->WriteColumnChunk(values));
  Check(writer->Close());
  const auto file = Unwrap(sink->Finish());

  const auto group = writer->metadata()->RowGroup(0);
  for (int leaf = 0; leaf < group->num_columns(); ++leaf) {
    const auto metadata = group->ColumnChunk(leaf);
    Chunk& chunk = chunks.emplace_back(Chunk::FromMetadata(*metadata));
    // libparquet leaves NaN out of bounds without saying so.
    if (values.num_fields() > 0) chunk.bounds.reset();
    Check(out.Write(file->data() + metadata->data_page_offset() - chunk.dictionary_bytes,
                    chunk.bytes));
  }
}

}  // namespace

Chunk Chunk::FromMetadata(const parquet::ColumnChunkMetaData& metadata) {
  Chunk chunk{.bytes = metadata.total_compressed_size(),
              .uncompressed_bytes = metadata.total_uncompressed_size(),
              .values = metadata.num_values()};
  if (metadata.has_dictionary_page()) {
    chunk.dictionary_bytes = metadata.data_page_offset() - metadata.dictionary_page_offset();
  }
  if (const auto stats = metadata.encoded_statistics()) {
    chunk.nulls = stats->null_count;
    if (stats->has_min && stats->has_max) chunk.bounds = {stats->min(), stats->max()};
  }
  for (const parquet::PageEncodingStats& pages : metadata.encoding_stats()) {
    chunk.pages.push_back({.encoding = static_cast<int16_t>(pages.encoding),
                           .of_dictionary = pages.page_type == parquet::PageType::DICTIONARY_PAGE,
                           .count = pages.count});
  }
  return chunk;
}

RowGroup EncodeRowGroup(const FileFormat& format, const RowRuns& rows) {
  RowGroup group{.rows = rows.size()};
  const auto out = std::make_shared<arrow::io::BufferOutputStream>(
      NewBuffer(std::min(rows.size() * std::ssize(format.leaves()) * 4, kRowGroupBytes)));
  for (int column = 0; column < format.stored_schema()->num_fields(); ++column) {
    const std::shared_ptr<arrow::Array> values = rows.Column(column);
    if (auto chunk = EncodeFlatColumn(*values, format.compression(), out)) {
      group.chunks.push_back(std::move(*chunk));
    } else {
      EncodeAnyColumn(format, column, *values, *out, group.chunks);
    }
  }
  group.bytes = Unwrap(out->Finish());
  return group;
}

}  // namespace tarn
