#include "cli/output.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ranges>

#include "base/calendar.h"
#include "base/terminal_text.h"
#include "base/units.h"

namespace tarn {
namespace {

// Returns 0 or an errno.
int WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {
      // Some callers, Node among them, hand their children a pipe that does not block.
      pollfd wait = {.fd = descriptor, .events = POLLOUT};
      poll(&wait, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

// DuckDB's errors point into the statement on further lines. Indenting those keeps the pointer
// in place, and keeps a name with a line break from passing for a message of tarn's.
std::string Labelled(std::string_view label, std::string_view text) {
  std::string lines;
  for (auto line : std::views::split(text, '\n')) {
    // DuckDB indents its lists with a tab, which Printable would spell out.
    if (!line.empty() && line.front() == '\t') line.advance(1);
    lines += fmt::format("{:{}}{}\n", lines.empty() ? label : "", line.empty() ? 0 : label.size(),
                         Printable(std::string_view(line.begin(), line.end())));
  }
  return lines;
}

}  // namespace

void WriteResult(std::string_view bytes) { WriteTo(STDOUT_FILENO, "standard output", bytes); }

void WriteTo(int descriptor, std::string_view name, std::string_view bytes) {
  if (const int error = WriteAll(descriptor, bytes); error != 0) {
    throw SystemError("write to", name, error);
  }
}

bool ReaderHasLeft() {
  pollfd output = {.fd = STDOUT_FILENO};
  return poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP)) != 0;
}

void WriteMessage(std::string_view bytes) { WriteAll(STDERR_FILENO, bytes); }

void WriteError(const Error& error) {
  WriteMessage(Labelled("error: ", error.what()) + Labelled("hint: ", error.hint()));
}

std::string FormatInstant(int64_t time) {
  std::string text = FormatTimestamp(time) + "Z";
  std::ranges::replace(text, ' ', 'T');
  return text;
}

std::string LogTime() { return FormatInstant(Now() / kMicrosPerSecond * kMicrosPerSecond); }

std::string FormatSeconds(double seconds) {
  return FormatDuration(std::chrono::duration<double>(seconds));
}

size_t TerminalColumns(int descriptor) {
  winsize size = {};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace tarn
