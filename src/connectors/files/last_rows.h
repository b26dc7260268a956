#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/resources.h"
#include "connectors/files/file_table.h"
#include "lake/row_flags.h"

namespace tarn::files {

// Throws kData for a row without a key, as all such rows would pass for one.
void RequireKeys(const arrow::RecordBatch& rows, std::span<const std::string> key,
                 const InputFile& file);

// For each part of FileTable::Split(files), which of its rows are the last with their key. It makes
// several passes rather than exceed the memory limit.
std::vector<RowFlags> FindLastRows(FileTable& table, std::span<const size_t> files,
                                   std::span<const std::string> key, const Resources& resources);

}  // namespace tarn::files
