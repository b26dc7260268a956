#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <optional>

#include "lake/parquet/compression.h"
#include "lake/parquet/row_group.h"

// Encodes the columns that make up nearly all data: text, blobs, floats, and signed integers and
// times of 32 or 64 bits. It picks an encoding for each chunk from its values, which libparquet's
// column writer cannot, and works on whole arrays. libparquet still frames the pages.
namespace tarn {

// Writes the column to `out` as one chunk, or returns nullopt for a column of another kind.
// REQUIRES: `values` comes from RowRuns::Column.
std::optional<Chunk> EncodeFlatColumn(const arrow::Array& values, const Compression& compression,
                                      const std::shared_ptr<arrow::io::OutputStream>& out);

}  // namespace tarn
