#include "lake/tidy_mark.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <charconv>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"

namespace tarn {
namespace {

const std::optional<std::string>& BootId() {
  static const auto kId = ReadFileIfPresent("/proc/sys/kernel/random/boot_id");
  return kId;
}

int64_t ChangeTimeOf(const struct stat& status) {
  return (status.st_ctim.tv_sec * int64_t{1'000'000'000}) + status.st_ctim.tv_nsec;
}

}  // namespace

TidyMark::TidyMark(FileSystem& file_system, std::string path,
                   const std::optional<TableVersion>& version)
    : file_system_(file_system), path_(std::move(path)) {
  const std::string text = ReadFileIfPresent(path_).value_or("");
  try {
    if (!text.empty()) file_system_.Write(path_, 0, "?");
  } catch (const Error&) {
    // This writer may be the one to free a full disk.
    file_system_.Truncate(path_, 0);
    return;
  }
  struct stat status = {};
  if (!BootId() || stat(path_.c_str(), &status) != 0) return;
  identity_ = fmt::format("{} {} {}", *BootId(), status.st_dev, status.st_ino);
  // That write has read the file system's clock. Without it, any earlier time will do.
  taken_at_ = ChangeTimeOf(status);

  int64_t time = 0;
  std::from_chars(text.data(), text.data() + text.size(), time);
  if (version && text == Text(*version, time) && time <= taken_at_) checked_at_ = time;
}

void TidyMark::Leave(const TableVersion& version) {
  if (!identity_.empty()) file_system_.Write(path_, 0, Text(version, taken_at_));
}

// All have one length, so each covers the last.
std::string TidyMark::Text(const TableVersion& version, int64_t time) const {
  const std::string vouched =
      fmt::format("{} {} {} {}", identity_, version.snapshot, version.time, time);
  return fmt::format("{:020} {}\n", time, WideHash(vouched).ToHex());
}

std::optional<int64_t> FolderChangeTime(const std::string& path) {
  struct stat status = {};
  if (lstat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return std::nullopt;
  return ChangeTimeOf(status);
}

}  // namespace tarn
