#pragma once

#include <string>
#include <string_view>

#include "connectors/files/text/spelling.h"

namespace tarn::files {

// Rewrites a date as people write it, and any time that follows, for ParseTime: "1/31/2024 2:05 PM"
// becomes "2024-01-31 14:05". Years have four digits, and months that are words are English.
// Empty if it is no such text.
std::string IsoTime(std::string_view text, Spelling spelling);

}  // namespace tarn::files
