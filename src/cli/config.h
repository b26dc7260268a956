#pragma once

#include <optional>
#include <string>

#include "cli/invocation.h"

namespace tarn {

inline constexpr const char* kConfigName = "tarn.toml";

// Reads the file at `path`, or else ./tarn.toml if there is one. Throws kUsage, naming the line.
Config LoadConfig(const std::optional<std::string>& path);

}  // namespace tarn
