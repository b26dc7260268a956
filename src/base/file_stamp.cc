#include "base/file_stamp.h"

#include <fmt/format.h>
#include <sys/stat.h>

namespace tarn {

std::optional<std::string> StampOfFile(const std::string& path) {
  struct stat file = {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  // A copy may keep the time of modification, but not that of the last change.
  return fmt::format("{} {} {}.{}", file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

}  // namespace tarn
