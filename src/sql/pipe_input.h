#pragma once

#include <string>

namespace tarn {

// Reads a descriptor to its end into a private file, which takes it over. Errors name `path`.
void Spool(int descriptor, const std::string& path);

// DuckDB reads a file's start each time that it plans a statement, and plans each twice, so it
// would lose the first rows of a pipe. For each pipe that `statement` names as '/dev/stdin' or
// '/dev/fd/N', this calls Spool.
void SpoolPipes(const std::string& statement);

}  // namespace tarn
