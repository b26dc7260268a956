#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "catalog/lake_paths.h"

// Reads DuckDB's error messages.
namespace tarn {

// The table that a message says is missing.
std::optional<std::string> MissingTable(std::string_view message);

// The error with a hint in tarn's terms, if there is one to give.
Error WithAdvice(Error error, const LakePaths& lake);

}  // namespace tarn
