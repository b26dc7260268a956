#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "connectors/files/input_file.h"
#include "connectors/source.h"

// The columns that key=value folders give to the rows below them.
namespace tarn::files {

// The SourceColumn::declared of a column that only folders hold.
inline constexpr std::string_view kFolderColumn = "folder";

// Those that the request picks, each in the narrowest type that holds all its values.
std::vector<SourceColumn> FolderColumns(std::span<const InputFile> files,
                                        const ReadRequest& request);

// The file's value `rows` times; null if its folders give none. Throws kData for a misfit.
std::shared_ptr<arrow::Array> RepeatFolderValue(const InputFile& file, const SourceColumn& column,
                                                const ReadRequest& request, int64_t rows);

}  // namespace tarn::files
