#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lake/lake.h"
#include "lake/workshop.h"

namespace tarn {

// A change to the plain Hive tree of one table, as it stood when this was made.
// REQUIRES: the caller holds the table.
class PublishedTree {
 public:
  using Paths = std::vector<std::string_view>;  // Of data files.

  enum class Scope : uint8_t {
    kAll,
    kChanges,  // The tree is known to show `before`, so folders that stay are not looked at.
  };

  // The tree is to show `after`, and may hold `before`. Throws kLake if it holds any other file
  // that tarn did not publish.
  PublishedTree(const Lake& lake, const std::string& table, Paths before, Paths after, Scope scope);

  // Makes the changes, durably. A reader sees each partition old or new, and a whole table at once
  // if no file stays. Call it once for each tree.
  static void Show(std::span<PublishedTree> trees);

 private:
  using Names = std::set<std::string>;
  // The files of each folder below the table's, by their published names.
  using Folders = std::map<std::string, Names>;

  static Folders ByFolder(const Paths& paths);
  void ScanIfPresent(const std::string& folder, const Folders& expected);
  void Scan(const std::string& folder, const Folders& expected);
  bool HasSubfolder(const std::string& folder) const;
  std::string StoredPath(const std::string& folder, const std::string& name) const;

  bool AnyStays() const;
  void Change();
  void Tidy();
  void Place(const std::string& folder, const std::string& name, const std::string& path);
  void Update(const std::string& folder, const Names& wanted);
  void Replace(const std::string& top, const Folders& wanted);
  void Remove(const std::string& folder);

  const Lake& lake_;
  FileSystem& file_system_;
  std::string root_;
  std::string data_;
  Workshop workshop_;
  bool others_stay_ = false;  // The tree has files that the next two leave out.
  Folders found_;
  Folders wanted_;
  Names unsynced_;
};

}  // namespace tarn
