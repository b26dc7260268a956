#pragma once

#include <span>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "lake/parquet/file_format.h"
#include "lake/parquet/row_group.h"

// What is said of a file's row groups as a whole. Neither function needs their bytes.
namespace tarn {

inline constexpr std::string_view kParquetMagic = "PAR1";

// The end of a file that holds kParquetMagic and then `groups`: metadata, length and magic.
std::string EncodeFooter(const FileFormat& format, std::span<const RowGroup> groups);

// The catalog's statistics of each leaf column, partition keys included.
std::vector<ColumnStats> FileStats(const FileFormat& format, std::span<const RowGroup> groups,
                                   const PartitionValues& partition);

}  // namespace tarn
