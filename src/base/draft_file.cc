#include "base/draft_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "base/file_system.h"
#include "base/interrupt.h"

namespace tarn {
namespace {

std::string Resolved(const std::string& path) {
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(path, error);
  if (error) throw SystemError("find", path, error.value());
  return resolved;
}

File LockedFolder(const std::string& path) {
  for (;; ThrowIfInterrupted()) {
    FileSystem().MakeFolder(path, 0700);
    std::optional<File> folder = File::OpenIfPresent(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (!folder) continue;
    if (flock(folder->descriptor(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) throw SystemError("lock", path, errno);
      SleepUnlessInterrupted(std::chrono::milliseconds(20));
      continue;
    }
    // Its last holder may have removed it.
    struct stat status = {};
    if (fstat(folder->descriptor(), &status) == 0 && status.st_nlink > 0) return std::move(*folder);
  }
}

void Sync(const File& file) {
  if (fsync(file.descriptor()) != 0) throw SystemError("write", file.path(), errno);
}

}  // namespace

DraftFile::DraftFile(const std::string& path)
    : original_(Resolved(path)),
      folder_(
          LockedFolder(JoinPath(ParentPath(original_), "." + FileName(original_) + ".tarn-load"))) {
  for (const FolderEntry& entry : ListFolder(folder()))
    FileSystem().RemoveFile(JoinPath(folder(), entry.name));
}

DraftFile::~DraftFile() {
  try {
    FileSystem().RemoveTree(folder());
  } catch (const Error&) {
    // The next holder tries again.
  }
}

std::string DraftFile::path() const { return JoinPath(folder(), FileName(original_)); }

void DraftFile::Create() const {
  FileSystem files;
  Sync(File::Open(path(), O_RDONLY));
  if (!files.Link(path(), original_)) {
    if (PathExists(original_)) throw SystemError("create", original_, EEXIST);
    files.Rename(path(), original_);
  }
  files.SyncFolders({ParentPath(original_)});
}

void DraftFile::Replace() const {
  const File draft = File::Open(path(), O_RDONLY);
  struct stat status = {};
  if (stat(original_.c_str(), &status) != 0) throw SystemError("find", original_, errno);
  // Only root may give a file away, but anyone may keep a group of their own.
  if (fchown(draft.descriptor(), status.st_uid, status.st_gid) != 0) {
    [[maybe_unused]] const int kept = fchown(draft.descriptor(), -1, status.st_gid);
  }
  fchmod(draft.descriptor(), status.st_mode & 07777);
  Sync(draft);
  FileSystem files;
  files.Rename(path(), original_);
  files.SyncFolders({ParentPath(original_)});
}

}  // namespace tarn
