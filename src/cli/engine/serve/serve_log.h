#pragma once

#include <string_view>

#include "cli/invocation.h"

// The lines of `tarn serve` on standard error, each with its time. Any thread may call these.
namespace tarn {

// --quiet silences it.
void LogLine(const Invocation& invocation, std::string_view line);
void LogError(Error error);

}  // namespace tarn
