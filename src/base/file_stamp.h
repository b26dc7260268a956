#pragma once

#include <optional>
#include <string>

namespace tarn {

// A text that changes when the file is written or replaced. Nullopt unless it is a regular file.
std::optional<std::string> StampOfFile(const std::string& path);

}  // namespace tarn
