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

}  // namespace

Error::Error(ErrorKind kind, std::string message) : kind_(kind), message_(std::move(message)) {}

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
