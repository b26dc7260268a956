#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace tarn {

// Read "512MB" or "2GiB", and "500ms", "30s", "10m", "2h", "7d" or "2w". They throw kUsage.
int64_t ParseSize(std::string_view text);
std::chrono::microseconds ParseDuration(std::string_view text);

std::string FormatSize(int64_t bytes);                             // "1.2 GB"
std::string FormatDuration(std::chrono::duration<double> length);  // "1.84 s", "3 h"
std::string FormatCount(int64_t count);                            // "10,000,000"
std::string FormatCount(int64_t count, std::string_view noun);     // "1 row", "2 rows"

}  // namespace tarn
