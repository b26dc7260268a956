#pragma once

#include <string>

namespace tarn {

// The SQL in a file, or on standard input for "-". Throws kUsage unless it is UTF-8.
std::string ReadScript(const std::string& path);

}  // namespace tarn
