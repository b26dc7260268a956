#pragma once

#include <string>
#include <vector>

#include "lake/edited_file.h"
#include "lake/parquet/file_format.h"
#include "lake/partition_folders.h"
#include "lake/stage.h"
#include "sync/rows/shaper.h"

namespace tarn {

// The rows that a piece keeps, with all of the layout's columns; no values if there are none.
Rows ReadSurvivors(const Stage& stage, const TableLayout& layout, const Piece& piece);

// Writes the rows that one shard's `files`, which have the layout `from`, keep to new files in
// `format`. `shaper` turns the one into the other.
std::vector<DataFile> CarryRows(Stage& stage, const TableLayout& from,
                                std::vector<EditedFile> files, const Shaper& shaper,
                                const FileFormat& format, PartitionFolders& folders);

}  // namespace tarn
