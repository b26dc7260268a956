#pragma once

#include <string>

namespace tarn {

// DuckDB reads a file's start each time that it plans a statement, and plans each twice, so it
// would lose the first rows of a pipe. For each pipe that `statement` names as '/dev/stdin' or
// '/dev/fd/N', this reads it into a private file, which takes the descriptor over.
void SpoolPipes(const std::string& statement);

}  // namespace tarn
