#include "tests/sync/faulty_file_system.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <utility>

#include "base/error.h"

namespace tarn {

// SQLite's own VFS, with each change to a file passed by the FaultyFileSystem first.
struct FaultyVfs {
  struct OpenFile {
    std::string path;
    const sqlite3_io_methods* real;
    sqlite3_io_methods faulty;
  };

  static inline FaultyFileSystem* owner = nullptr;
  static inline std::map<sqlite3_file*, OpenFile> files;

  static sqlite3_vfs* Real() { return sqlite3_vfs_find(nullptr); }

  static int Open(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags, int* got) {
    const int result = Real()->xOpen(Real(), path, file, flags, got);
    if (result != SQLITE_OK || path == nullptr) return result;
    OpenFile& open =
        files[file] = {.path = path, .real = file->pMethods, .faulty = *file->pMethods};
    open.faulty.xWrite = Write;
    open.faulty.xSync = Sync;
    file->pMethods = &open.faulty;
    return result;
  }

  // The catalog is written in many small pieces, of which a sample is enough to fail.
  static int Write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
    const bool counts = owner->fired_ || (size > 8 && offset / 4096 % 8 == 0);
    if (counts && owner->Fails()) return SQLITE_IOERR_WRITE;
    return files.at(file).real->xWrite(file, bytes, size, offset);
  }

  static int Sync(sqlite3_file* file, int /*flags*/) {
    if (owner->Fails()) return SQLITE_IOERR_FSYNC;
    const std::string& path = files.at(file).path;
    owner->RememberFile(path);
    if (path.ends_with("-journal")) owner->RememberFolder(ParentPath(path));
    return SQLITE_OK;
  }

  static int Delete(sqlite3_vfs* /*vfs*/, const char* path, int sync_folder) {
    if (owner->Fails()) return SQLITE_IOERR_DELETE;
    const int result = Real()->xDelete(Real(), path, 0);
    if (result != SQLITE_OK || sync_folder == 0) return result;
    if (owner->Fails()) return SQLITE_IOERR_DIR_FSYNC;
    owner->RememberFolder(ParentPath(path));
    return SQLITE_OK;
  }
};

FaultyFileSystem::FaultyFileSystem(std::string root, bool plain)
    : root_(std::move(root)), plain_(plain), vfs_(*FaultyVfs::Real()) {
  FaultyVfs::owner = this;
  vfs_.zName = "faulty";
  vfs_.xOpen = FaultyVfs::Open;
  vfs_.xDelete = FaultyVfs::Delete;
  sqlite3_vfs_register(&vfs_, 0);
}

FaultyFileSystem::~FaultyFileSystem() { sqlite3_vfs_unregister(&vfs_); }

void FaultyFileSystem::FailAt(int first, bool and_later) {
  countdown_ = first;
  and_later_ = and_later;
  fired_ = false;
}

void FaultyFileSystem::ClearFault() { FailAt(0, false); }

bool FaultyFileSystem::Fails() {
  if (fired_) return and_later_;
  fired_ = countdown_ == 1;
  if (countdown_ > 0) --countdown_;
  return fired_;
}

void FaultyFileSystem::Step(const std::string& path) {
  if (Fails()) throw SystemError("change", path, ENOSPC);
}

uint64_t FaultyFileSystem::InodeOf(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) throw SystemError("find", path, errno);
  if (!pinned_.contains(status.st_ino)) pinned_.emplace(status.st_ino, File::Open(path, O_PATH));
  return status.st_ino;
}

void FaultyFileSystem::RememberFile(const std::string& path) {
  durable_bytes_[InodeOf(path)] = ReadFileIfPresent(path).value_or("");
}

void FaultyFileSystem::RememberFolder(const std::string& path) {
  if (!path.starts_with(root_)) return;
  std::vector<FolderEntry> entries = ListFolder(path);
  for (FolderEntry& entry : entries) entry.inode = InodeOf(JoinPath(path, entry.name));
  durable_names_[InodeOf(path)] = std::move(entries);
}

void FaultyFileSystem::Restore(const std::string& path, uint64_t folder) {
  FileSystem::MakeFolder(path, 0777);
  for (const FolderEntry& entry : durable_names_[folder]) {
    const std::string child = JoinPath(path, entry.name);
    entry.is_folder ? Restore(child, entry.inode)
                    : FileSystem::Write(child, 0, durable_bytes_[entry.inode]);
  }
}

void FaultyFileSystem::RememberTree(const std::string& path) {
  RememberFolder(path);
  for (const FolderEntry& entry : ListFolder(path)) {
    const std::string child = JoinPath(path, entry.name);
    entry.is_folder ? RememberTree(child) : RememberFile(child);
  }
}

void FaultyFileSystem::LosePower() {
  ClearFault();
  const uint64_t root = InodeOf(root_);
  RemoveTree(root_);
  Restore(root_, root);
  durable_bytes_.clear();
  durable_names_.clear();
  pinned_.clear();
  RememberTree(root_);
}

bool FaultyFileSystem::MakeFolder(const std::string& path, int mode) {
  Step(path);
  // LosePower must be able to list it.
  return FileSystem::MakeFolder(path, mode | 0700);
}

void FaultyFileSystem::Write(const std::string& path, int64_t offset, std::string_view bytes) {
  const bool was_broken = fired_;
  if (!Fails()) return FileSystem::Write(path, offset, bytes);
  if (!was_broken) FileSystem::Write(path, offset, bytes.substr(0, bytes.size() / 2));
  throw SystemError("write", path, ENOSPC);
}

void FaultyFileSystem::Seal(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    Step(path);
    RememberFile(path);
  }
}

void FaultyFileSystem::SyncFolders(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    Step(path);
    RememberFolder(path);
  }
}

bool FaultyFileSystem::Link(const std::string& existing, const std::string& path) {
  if (plain_) return false;
  Step(path);
  return FileSystem::Link(existing, path);
}

void FaultyFileSystem::Rename(const std::string& from, const std::string& to) {
  Step(to);
  FileSystem::Rename(from, to);
}

bool FaultyFileSystem::Exchange(const std::string& a, const std::string& b) {
  if (plain_) return false;
  Step(b);
  return FileSystem::Exchange(a, b);
}

void FaultyFileSystem::RemoveFile(const std::string& path) {
  Step(path);
  FileSystem::RemoveFile(path);
}

void FaultyFileSystem::RemoveFolder(const std::string& path) {
  Step(path);
  FileSystem::RemoveFolder(path);
}

}  // namespace tarn
