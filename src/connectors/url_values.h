#pragma once

#include <string_view>

#include "base/error.h"

// The values of a server's settings, as a URL or a file gives them. Failures are kUsage.
namespace tarn {

// `wanted` goes on from "give".
Error BadSetting(std::string_view name, std::string_view value, std::string_view wanted);

// A port or a number of seconds: from 1 to 65535.
int NumberSetting(std::string_view name, std::string_view value);

}  // namespace tarn
