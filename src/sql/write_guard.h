#pragma once

#include <optional>
#include <string>

#include "catalog/lake_paths.h"
#include "sql/session.h"

// Keeps a query from writing inside a lake by mistake: any lake, by any spelling of the path.
namespace tarn {

// The folder of the lake that `path` is in, if any.
std::optional<std::string> EnclosingLake(const std::string& path);

// Throws kQuery if `path` is in a lake.
void RefuseWriteInLake(const std::string& path);

// Throws kQuery if a statement would write to such a path, or empty a folder that holds `lake`.
void RefuseWritesInLake(SqlSession& session, const std::string& statement, const LakePaths& lake);

}  // namespace tarn
