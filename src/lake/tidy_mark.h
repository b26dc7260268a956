#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/file_system.h"
#include "catalog/table.h"

namespace tarn {

// What a table's writer leaves for the next one if it ends with the tree published and no orphan
// on disk, so that the next need not list every folder. A writer that is killed leaves none. A
// mark is not durable, so it is void after the machine restarts, and in a copy of the lake.
// REQUIRES: the caller holds the table.
class TidyMark {
 public:
  // Takes the last writer's mark away. It is kept in the file at `path`, which exists.
  TidyMark(FileSystem& file_system, std::string path, const std::optional<TableVersion>& version);

  // If there was one: the tree's folders that are older than this show `version`. It is in
  // nanoseconds, on the file system's clock.
  const std::optional<int64_t>& checked_at() const { return checked_at_; }

  // REQUIRES: the whole tree was checked since this was made.
  void Leave(const TableVersion& version);

 private:
  std::string Text(const TableVersion& version, int64_t time) const;

  FileSystem& file_system_;
  std::string path_;
  std::string identity_;  // Of the file, until the machine restarts.
  int64_t taken_at_ = 0;
  std::optional<int64_t> checked_at_;
};

// When a folder or its names last changed, on that clock. Nullopt if there is no folder at `path`.
std::optional<int64_t> FolderChangeTime(const std::string& path);

}  // namespace tarn
