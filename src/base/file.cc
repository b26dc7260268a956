#include "base/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/hash.h"

namespace tarn {
namespace {

struct flock LockRange(int16_t type, int64_t start, int64_t end) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = end - start};
}

// Makes the folder if need be. In a shared place, another user may have made it first.
bool ClaimPrivateFolder(const std::string& path) {
  mkdir(path.c_str(), 0700);
  struct stat status = {};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid() && access(path.c_str(), W_OK) == 0 &&
         ((status.st_mode & 077) == 0 || chmod(path.c_str(), 0700) == 0);
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

File::File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::Open(const std::string& path, int flags, int mode) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) throw SystemError((flags & O_CREAT) != 0 ? "create" : "open", path, errno);
  return {descriptor, path};
}

std::optional<File> File::OpenIfPresent(const std::string& path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC);
  if (descriptor >= 0) return File(descriptor, path);
  if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  throw SystemError("open", path, errno);
}

File File::Temporary(const std::string& folder) {
  File file = Open(JoinPath(folder, UniqueName() + ".tmp"), O_RDWR | O_CREAT | O_EXCL, 0600);
  unlink(file.path_.c_str());
  return file;
}

File File::StandardInput() { return {fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input"}; }

size_t File::ReadAt(int64_t offset, std::span<char> buffer) const {
  size_t done = 0;
  while (done < buffer.size()) {
    const ssize_t count = pread(descriptor_, &buffer[done], buffer.size() - done,
                                offset + static_cast<int64_t>(done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw SystemError("read", path_, errno);
    if (count > 0) done += static_cast<size_t>(count);
  }
  return done;
}

void File::ReadExactly(int64_t offset, std::span<char> buffer) const {
  if (ReadAt(offset, buffer) != buffer.size()) {
    throw Error(ErrorKind::kIo, fmt::format("'{}' is shorter than it should be", path_));
  }
}

std::string File::ReadExactly(int64_t offset, size_t size) const {
  std::string bytes(size, '\0');
  ReadExactly(offset, bytes);
  return bytes;
}

std::string File::ReadToEnd() const {
  std::string bytes;
  std::array<char, 16384> buffer;
  for (;;) {
    const ssize_t count = read(descriptor_, buffer.data(), buffer.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) throw SystemError("read", path_, errno);
    if (count > 0) bytes.append(buffer.data(), static_cast<size_t>(count));
  }
}

void File::WriteAt(int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw SystemError("write", path_, errno);
    bytes.remove_prefix(static_cast<size_t>(count));
    offset += count;
  }
}

int64_t File::Size() const {
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0) throw SystemError("inspect", path_, errno);
  return status.st_size;
}

void File::Discard(int64_t offset, int64_t size) const {
  constexpr int64_t kUnit = 16384;
  const int64_t start = (offset + kUnit - 1) / kUnit * kUnit;
  const int64_t end = (offset + size) / kUnit * kUnit;
  if (end > start) {
    fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start, end - start);
  }
}

void File::LockShared(int64_t start, int64_t end) const {
  struct flock range = LockRange(F_RDLCK, start, end);
  if (fcntl(descriptor_, F_OFD_SETLKW, &range) != 0) throw SystemError("lock", path_, errno);
}

bool File::TryLockExclusive(int64_t start, int64_t end) const {
  struct flock range = LockRange(F_WRLCK, start, end);
  if (fcntl(descriptor_, F_OFD_SETLK, &range) == 0) return true;
  if (errno == EAGAIN || errno == EACCES) return false;
  throw SystemError("lock", path_, errno);
}

bool File::LockedByAnother(int64_t start, int64_t end) const {
  struct flock range = LockRange(F_WRLCK, start, end);
  if (fcntl(descriptor_, F_OFD_GETLK, &range) != 0) throw SystemError("lock", path_, errno);
  return range.l_type != F_UNLCK;
}

std::optional<std::string> ReadFileIfPresent(const std::string& path) {
  const std::optional<File> file = File::OpenIfPresent(path, O_RDONLY);
  if (!file) return std::nullopt;
  return file->ReadToEnd();
}

bool PathExists(const std::string& path) {
  if (access(path.c_str(), F_OK) == 0) return true;
  if (errno == ENOENT || errno == ENOTDIR) return false;
  throw SystemError("open", path, errno);
}

std::string AbsolutePath(const std::string& path) {
  std::string absolute = std::filesystem::absolute(path.empty() ? "." : path).lexically_normal();
  if (absolute.size() > 1 && absolute.back() == '/') absolute.pop_back();
  return absolute;
}

std::string ParentPath(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return "";
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string FileName(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  const bool needs_slash = !folder.empty() && !name.empty() && folder.back() != '/';
  return fmt::format("{}{}{}", folder, needs_slash ? "/" : "", name);
}

std::string PrivateFolder(std::string_view name) {
  std::vector<std::string> places;
  if (const std::string cache = Environment("XDG_CACHE_HOME"); !cache.empty()) {
    places.push_back(cache + "/tarn");
  } else if (const std::string home = Environment("HOME"); !home.empty()) {
    places.push_back(home + "/.cache/tarn");
  }
  // A web server's user often has no home that it can write.
  for (const std::string& shared : {Environment("TMPDIR"), std::string("/tmp")}) {
    if (!shared.empty()) places.push_back(fmt::format("{}/tarn-{}", shared, geteuid()));
  }
  for (const std::string& place : places) {
    mkdir(ParentPath(place).c_str(), 0700);
    std::string folder = JoinPath(place, name);
    if (ClaimPrivateFolder(place) && ClaimPrivateFolder(folder)) return folder;
  }
  throw Error(ErrorKind::kIo, fmt::format("cannot make the private folder '{}'", places.front()))
      .WithHint("set XDG_CACHE_HOME to a folder that this user can write");
}

}  // namespace tarn
