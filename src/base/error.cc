#include "base/error.h"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace tarn {
namespace {

const char* HintFor(int error_number) {
  switch (error_number) {
    case ENOSPC:
    case EDQUOT:
      return "free some disk space, then run the command again";
    case EACCES:
    case EPERM:
    case EROFS:
      return "check the path's permissions, or run as the user who owns it";
    case ENOENT:
    case ENOTDIR:
      return "check the path";
    case EFBIG:
      return "raise the limit on the size of a file (ulimit -f), or use another file system";
    case EMFILE:
      return "raise the limit of open files with ulimit -n";
    default:
      return "";
  }
}

// A URL that was given in the wrong place is echoed as any other word would be.
std::string WithoutPasswords(std::string message) {
  for (size_t at = 0; (at = message.find("://", at)) != std::string::npos;) {
    at += 3;
    const size_t length = message.find_first_of(" \n", at) - at;
    std::string word = message.substr(at, length);
    const size_t name = word.find("password=");
    if (name != std::string::npos)
      word = word.substr(0, name) + (word.ends_with('\'') ? "password=***'" : "password=***");
    const size_t colon = word.find(':');
    if (const size_t mark = word.rfind('@'); mark != std::string::npos && colon < mark)
      word.replace(colon + 1, mark - colon - 1, "***");
    message.replace(at, length, word);
  }
  return message;
}

}  // namespace

Error::Error(ErrorKind kind, std::string message)
    : kind_(kind), message_(WithoutPasswords(std::move(message))) {}

Error Error::WithHint(std::string hint) && {
  hint_ = std::move(hint);
  return std::move(*this);
}

void Error::AddContext(std::string_view context) {
  message_ = fmt::format("{}: {}", context, message_);
}

Error SystemError(std::string_view action, std::string_view path, int error_number) {
  return Error(ErrorKind::kIo, fmt::format("cannot {} '{}': {}", action, path,
                                           std::generic_category().message(error_number)))
      .WithHint(HintFor(error_number));
}

}  // namespace tarn
