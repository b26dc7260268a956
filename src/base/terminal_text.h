#pragma once

#include <string>
#include <string_view>

namespace tarn {

// `text` with control characters, and bytes that are not UTF-8, spelled as escapes, so that a
// name or value cannot move a terminal's cursor or forge a line.
std::string Printable(std::string_view text);
// The columns that a printable text takes on a terminal, and as much of it as fits in some.
size_t TerminalWidth(std::string_view printable);
std::string_view FitToWidth(std::string_view printable, size_t columns);

}  // namespace tarn
