#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/file_system.h"

namespace tarn {

// Works on real files below one folder, fails when told to, and knows what has been made durable,
// the catalog's writes included. Only one may exist at a time, and only one thread may use it.
class FaultyFileSystem : public FileSystem {
 public:
  // With `plain`, it has neither hard links nor an atomic exchange. `root` starts empty.
  FaultyFileSystem(std::string root, bool plain);
  ~FaultyFileSystem() override;

  // Counting from 1, operation `first` fails, and with `and_later` so does each after it.
  void FailAt(int first, bool and_later);
  bool fault_fired() const { return fired_; }
  void ClearFault();
  // Drops every byte and name that was not synced. Nothing below the root may be in use.
  void LosePower();

  bool MakeFolder(const std::string& path, int mode) override;
  void Write(const std::string& path, int64_t offset, std::string_view bytes) override;
  void Seal(const std::vector<std::string>& paths) override;
  void SyncFolders(const std::vector<std::string>& paths) override;
  bool Link(const std::string& existing, const std::string& path) override;
  void Rename(const std::string& from, const std::string& to) override;
  bool Exchange(const std::string& a, const std::string& b) override;
  void RemoveFile(const std::string& path) override;
  void RemoveFolder(const std::string& path) override;
  const char* SqliteVfs() override { return vfs_.zName; }

 private:
  friend struct FaultyVfs;

  bool Fails();
  void Step(const std::string& path);
  uint64_t InodeOf(const std::string& path);
  void RememberFile(const std::string& path);
  void RememberFolder(const std::string& path);
  void Restore(const std::string& path, uint64_t folder);
  void RememberTree(const std::string& path);

  std::string root_;
  bool plain_;
  sqlite3_vfs vfs_;

  int countdown_ = 0;
  bool and_later_ = false;
  bool fired_ = false;

  std::map<uint64_t, File> pinned_;  // Kept open, so that no inode's number is given out again.
  std::map<uint64_t, std::string> durable_bytes_;
  std::map<uint64_t, std::vector<FolderEntry>> durable_names_;
};

}  // namespace tarn
