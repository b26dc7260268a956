#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/invocation.h"

namespace tarn {

// A command line of the duckdb program, in the terms of `tarn query`.
struct DuckDbArguments {
  struct Piece {
    std::string text;  // SQL, or the path of a file of it.
    bool is_file = false;
  };

  // Those of `tarn query`, and "database", "read_only", "no_header", "separator" and "null_text".
  Options options;
  std::vector<Piece> pieces;  // To run in this order. With none, standard input is read.
};

// Throws kUsage for an option that tarn lacks.
DuckDbArguments ParseDuckDbArguments(std::span<const std::string> words);

}  // namespace tarn
