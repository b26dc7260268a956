#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "catalog/table.h"
#include "sql/query_shape.h"

namespace tarn {

// Gives one column's statistics for each file, by file id.
using StatsReader = std::function<std::unordered_map<int64_t, ColumnStats>(int64_t column_id)>;

// Drops the files in which, by partition values and statistics, no row satisfies `condition`.
// It judges text, integers, dates and timestamps, and only in spellings that DuckDB is sure to
// read as it does. In doubt a file stays.
std::vector<DataFile> PruneFiles(std::span<const DataFile> files, const TableLayout& layout,
                                 const Condition& condition, const StatsReader& read_stats);

}  // namespace tarn
