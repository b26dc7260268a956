#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace tarn {

// Writes to standard output, unbuffered. Throws kIo if it is full or closed.
void WriteResult(std::string_view bytes);
// The same for any descriptor, which errors call `name`.
void WriteTo(int descriptor, std::string_view name, std::string_view bytes);
// Whether standard output is a pipe that nobody reads any more.
bool ReaderHasLeft();
// Writes to standard error. A message that cannot be written stops nothing.
void WriteMessage(std::string_view bytes);
// The "error:" and "hint:" lines.
void WriteError(const Error& error);

// "2026-01-15T12:30:00.5Z", which --at reads back exactly.
std::string FormatInstant(int64_t time);
// The present instant, to the second, as the lines of a log begin.
std::string LogTime();
// A report's `seconds`, as FormatDuration has them.
std::string FormatSeconds(double seconds);

// The width of the terminal behind a descriptor, or 80 if it does not say.
size_t TerminalColumns(int descriptor);

}  // namespace tarn
