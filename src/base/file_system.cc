#include "base/file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>

#include "base/error.h"
#include "base/file.h"
#include "base/sync_together.h"

namespace tarn {

bool FileSystem::MakeFolder(const std::string& path, int mode) {
  if (mkdir(path.c_str(), static_cast<mode_t>(mode)) == 0) return true;
  if (errno == EEXIST) return false;
  throw SystemError("make the folder", path, errno);
}

void FileSystem::Write(const std::string& path, int64_t offset, std::string_view bytes) {
  const File file = File::Open(path, O_WRONLY | O_CREAT);
  file.WriteAt(offset, bytes);
  // Only whole pages, as the next write would have to wait for a partial one. Seal reports errors.
  constexpr int64_t kPage = 4096;
  const int64_t start = offset / kPage * kPage;
  const int64_t end = (offset + std::ssize(bytes)) / kPage * kPage;
  if (end > start) sync_file_range(file.descriptor(), start, end - start, SYNC_FILE_RANGE_WRITE);
}

void FileSystem::Truncate(const std::string& path, int64_t size) {
  if (truncate(path.c_str(), size) != 0) throw SystemError("shorten", path, errno);
}

void FileSystem::Seal(const std::vector<std::string>& paths) {
  SyncTogether(paths.size(), [&](size_t i) {
    File file = File::Open(paths[i], O_RDONLY);
    struct stat status = {};
    // Some file systems have no modes to change.
    if (fstat(file.descriptor(), &status) == 0) fchmod(file.descriptor(), status.st_mode & 0444);
    return file;
  });
}

void FileSystem::SyncFolders(const std::vector<std::string>& paths) {
  SyncTogether(paths.size(),
               [&](size_t i) { return File::Open(paths[i], O_RDONLY | O_DIRECTORY); });
}

bool FileSystem::Link(const std::string& existing, const std::string& path) {
  if (link(existing.c_str(), path.c_str()) == 0) return true;
  if (errno == EXDEV || errno == EPERM || errno == EMLINK || errno == EOPNOTSUPP) return false;
  throw SystemError("publish", existing, errno);
}

void FileSystem::Rename(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) throw SystemError("move", from, errno);
}

bool FileSystem::Exchange(const std::string& a, const std::string& b) {
  if (renameat2(AT_FDCWD, a.c_str(), AT_FDCWD, b.c_str(), RENAME_EXCHANGE) == 0) return true;
  if (errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP) return false;
  throw SystemError("replace", b, errno);
}

void FileSystem::RemoveFile(const std::string& path) {
  if (unlink(path.c_str()) != 0 && errno != ENOENT) throw SystemError("remove", path, errno);
}

void FileSystem::RemoveFolder(const std::string& path) {
  if (rmdir(path.c_str()) != 0 && errno != ENOENT && errno != ENOTEMPTY && errno != EEXIST) {
    throw SystemError("remove", path, errno);
  }
}

void FileSystem::MakeFolders(const std::string& path) {
  if (path.empty() || PathExists(path)) return;
  MakeFolders(ParentPath(path));
  MakeFolder(path, 0777);
}

void FileSystem::SyncParents(const std::string& path) {
  const std::string parent = ParentPath(path);
  if (parent == path || access(parent.c_str(), R_OK | W_OK) != 0) return;
  SyncFolders({parent});
  SyncParents(parent);
}

void FileSystem::Copy(const std::string& from, const std::string& to) {
  const File source = File::Open(from, O_RDONLY);
  std::string buffer(size_t{1} << 20, '\0');
  for (int64_t offset = 0;; offset += std::ssize(buffer)) {
    const size_t size = source.ReadAt(offset, buffer);
    Write(to, offset, std::string_view(buffer).substr(0, size));
    if (size < buffer.size()) return;
  }
}

void FileSystem::RemoveTree(const std::string& path) {
  for (const FolderEntry& entry : ListFolder(path)) {
    const std::string child = JoinPath(path, entry.name);
    entry.is_folder ? RemoveTree(child) : RemoveFile(child);
  }
  RemoveFolder(path);
}

std::vector<FolderEntry> ListFolder(const std::string& path) {
  struct Closer {
    void operator()(DIR* folder) const noexcept { closedir(folder); }
  };
  const std::unique_ptr<DIR, Closer> folder(opendir(path.c_str()));
  if (!folder && errno == ENOENT) return {};
  if (!folder) throw SystemError("list", path, errno);

  std::vector<FolderEntry> entries;
  for (;;) {
    errno = 0;
    const dirent* entry = readdir(folder.get());
    if (entry == nullptr && errno != 0) throw SystemError("list", path, errno);
    if (entry == nullptr) return entries;
    const std::string name = static_cast<const char*>(entry->d_name);
    if (name == "." || name == "..") continue;
    struct stat status = {};
    const bool is_folder =
        entry->d_type == DT_DIR ||
        (entry->d_type == DT_UNKNOWN && lstat(JoinPath(path, name).c_str(), &status) == 0 &&
         S_ISDIR(status.st_mode));
    entries.push_back({.name = name, .is_folder = is_folder, .inode = entry->d_ino});
  }
}

}  // namespace tarn
