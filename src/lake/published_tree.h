#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "lake/lake.h"
#include "lake/workshop.h"

namespace tarn {

// The plain Hive tree of one table, as it stood when this was made.
// REQUIRES: the caller holds the table.
class PublishedTree {
 public:
  // `expected` are the paths of data files that may be there. Throws kLake if the tree holds any
  // other file that tarn did not publish.
  PublishedTree(const Lake& lake, const std::string& table, std::span<const std::string> expected);

  // Makes the tree show just these data files, durably. A reader sees each partition old or new,
  // and the whole table at once if no file stays. Call it once.
  void Show(std::span<const std::string> data_paths);

 private:
  using Names = std::set<std::string>;
  // The files of each folder below the table's, by their published names.
  using Folders = std::map<std::string, Names>;

  static Folders ByFolder(std::span<const std::string> data_paths);
  void Scan(const std::string& folder, const Folders& expected);
  bool HasSubfolder(const std::string& folder) const;
  std::string StoredPath(const std::string& folder, const std::string& name) const;

  void Place(const std::string& folder, const std::string& name, const std::string& destination);
  void Update(const std::string& folder, const Names& wanted);
  void Replace(const std::string& top, const Folders& wanted);
  void Remove(const std::string& folder);

  const Lake& lake_;
  FileSystem& file_system_;
  std::string root_;
  std::string data_;
  Workshop workshop_;
  Folders found_;
  Names unsynced_;
};

}  // namespace tarn
