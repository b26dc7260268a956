#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tarn {

struct FolderEntry {
  std::string name;
  bool is_folder = false;
  uint64_t inode = 0;
};

// The seam that every change to a lake goes through, so that tests can fail each one and drop
// what was never synced. Calls take paths and keep nothing open, which bounds open files.
// Any thread may call. Failures throw kIo.
class FileSystem {
 public:
  FileSystem() = default;
  FileSystem(const FileSystem&) = delete;
  FileSystem& operator=(const FileSystem&) = delete;
  virtual ~FileSystem() = default;

  // Returns false if the folder was there already.
  virtual bool MakeFolder(const std::string& path, int mode);
  // Writes at `offset`, creating the file if need be, and starts the bytes on their way to disk.
  virtual void Write(const std::string& path, int64_t offset, std::string_view bytes);
  // Cuts a file that is not sealed back to `size`.
  virtual void Truncate(const std::string& path, int64_t size);
  // Makes written files read-only and their bytes durable. Their names need SyncFolders.
  virtual void Seal(const std::vector<std::string>& paths);
  // Makes the names in these folders durable.
  virtual void SyncFolders(const std::vector<std::string>& paths);
  // Makes a hard link. Returns false where the file system has none to give.
  virtual bool Link(const std::string& existing, const std::string& path);
  virtual void Rename(const std::string& from, const std::string& to);
  // Swaps two paths in one step. Returns false where the file system cannot.
  virtual bool Exchange(const std::string& a, const std::string& b);
  // A path that is already gone is no error. RemoveFolder leaves a folder that is not empty.
  virtual void RemoveFile(const std::string& path);
  virtual void RemoveFolder(const std::string& path);
  // The VFS that SQLite writes the catalog through; null for its default.
  virtual const char* SqliteVfs() { return nullptr; }

  // Makes `path` and its missing parents.
  void MakeFolders(const std::string& path);
  // Syncs each folder above `path` that this user can write, and so may have changed.
  void SyncParents(const std::string& path);
  void Copy(const std::string& from, const std::string& to);
  void RemoveTree(const std::string& path);
};

// Empty if the folder is missing. A symbolic link is not a folder.
std::vector<FolderEntry> ListFolder(const std::string& path);

}  // namespace tarn
