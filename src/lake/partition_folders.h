#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "catalog/table.h"

namespace tarn {

// More partitions than this are surely a mistake, such as partitioning by an id.
inline constexpr size_t kMostPartitions = 200'000;

// Gives each partition of a table its folder. No two differ only by case, so that a lake can live
// on, or be copied to, a file system that ignores it. Not thread-safe.
class PartitionFolders {
 public:
  // Partitions keep the folders that they have in `existing`, which has the same keys.
  PartitionFolders(const TableLayout& layout, std::span<const DataFile> existing);

  // The same for more files.
  void Adopt(std::span<const DataFile> existing);

  // Throws kData if a value is too long for a folder's name.
  std::string FolderOf(const PartitionValues& values);

 private:
  std::string Name(size_t key, const PartitionValues& values, bool escape_letters) const;

  std::vector<std::string> key_names_;
  // Each partition's folder and those above it, by their paths in lower case.
  std::unordered_map<std::string, std::string> folders_;
};

// Throws kUsage or kData if the layout cannot be a Hive tree that other tools read.
void CheckLayout(const TableLayout& layout);

// Says where other tools would guess a partition value wrongly from its folder, if they would.
std::vector<std::string> PartitionWarnings(const TableLayout& layout,
                                           std::span<const DataFile> files);

}  // namespace tarn
