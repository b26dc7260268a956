#include "cli/script_file.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <csignal>

#include "base/error.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/utf8.h"

namespace tarn {

std::string ReadScript(const std::string& path) {
  // There is nothing to clean up yet, and the read may wait for ever.
  (void)std::signal(SIGINT, SIG_DFL);
  (void)std::signal(SIGTERM, SIG_DFL);
  std::string script =
      (path == "-" ? File::StandardInput() : File::Open(path, O_RDONLY)).ReadToEnd();
  CatchInterrupts();
  if (script.starts_with(kByteOrderMark)) script.erase(0, kByteOrderMark.size());
  if (script.find('\0') != std::string::npos || !IsUtf8(script)) {
    throw Error(ErrorKind::kUsage, fmt::format("{} is not SQL in UTF-8",
                                               path == "-" ? "standard input" : "'" + path + "'"))
        .WithHint("save it as UTF-8; to query a data file, write FROM 'file' in the SQL");
  }
  return script;
}

}  // namespace tarn
