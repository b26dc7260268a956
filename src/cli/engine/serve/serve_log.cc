#include "cli/engine/serve/serve_log.h"

#include <fmt/format.h>

#include "base/terminal_text.h"
#include "cli/output.h"

namespace tarn {

void LogLine(const Invocation& invocation, std::string_view line) {
  if (!invocation.quiet) WriteMessage(fmt::format("{} {}\n", LogTime(), Printable(line)));
}

void LogError(Error error) {
  error.AddContext(LogTime());
  WriteError(error);
}

}  // namespace tarn
