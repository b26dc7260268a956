#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "catalog/catalog.h"
#include "connectors/remote/pushed_tree.h"

namespace tarn {

// A table as a push would leave it.
struct LocalTable {
  std::string name;
  std::string folder;                // TableFolder
  std::optional<Manifest> manifest;  // Without a stamp. Unset if the table is not in the lake.
  std::string data_folder;
  std::unordered_map<std::string, std::string> lake_paths;  // Of files that have taken another.

  // REQUIRES: `snapshot` is pinned, and `table` is of it.
  static LocalTable Of(const Catalog& catalog, int64_t snapshot, const TableVersion& table);
  static LocalTable Absent(const std::string& folder);

  // Gives each file the path that the host has for the same bytes, or else that of a file which is
  // to leave its partition: one file replaces another in one step only under the same name.
  void TakePathsOf(const HostState& host);

  // Where the lake keeps one of the manifest's files. Throws kLake if it is damaged.
  std::string PathOf(const PushedFile& file) const;
};

}  // namespace tarn
