#include "cli/engine/serve/serve_log.h"

#include <fmt/format.h>

#include "base/calendar.h"
#include "base/terminal_text.h"
#include "cli/output.h"

namespace tarn {
namespace {

std::string TimeOfLog() { return FormatInstant(Now() / kMicrosPerSecond * kMicrosPerSecond); }

}  // namespace

void LogLine(const Invocation& invocation, std::string_view line) {
  if (!invocation.quiet) WriteMessage(fmt::format("{} {}\n", TimeOfLog(), Printable(line)));
}

void LogError(Error error) {
  error.AddContext(TimeOfLog());
  WriteError(error);
}

}  // namespace tarn
