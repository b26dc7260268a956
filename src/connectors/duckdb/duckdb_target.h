#pragma once

#include <memory>
#include <string>

#include "base/resources.h"
#include "connectors/target.h"

namespace tarn::duckdb {

// DuckDB writes no file that another process has open, so a load fills a copy and renames it.
// Readers keep the old file until they open it again. A file that a writer has open is refused.
std::unique_ptr<LoadTarget> OpenTarget(const std::string& path, const Resources& resources);

// Whether `path` is there, and starts as DuckDB's files do.
bool IsDatabase(const std::string& path);

}  // namespace tarn::duckdb
