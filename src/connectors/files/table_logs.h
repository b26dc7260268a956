#pragma once

#include <set>
#include <string>
#include <string_view>

// In a table of Delta Lake, Hudi or Iceberg only a log tells which files count. The others hold
// rows that were deleted or replaced, so no pattern may read them.
namespace tarn::files {

// Throws kSource if `parent` is such a table, going by the name of one of its entries.
void RefuseTableLog(const std::string& parent, std::string_view name);

// Finds the logs that lie beside the folders that a pattern looks into.
class TablesAround {
 public:
  explicit TablesAround(const std::string& base);

  void AddFile(const std::string& path);
  // Throws kSource if the base or a file is within such a table.
  void Refuse() const;

 private:
  std::string above_partitions_;  // Empty unless the base is a key=value folder.
  std::set<std::string> above_data_;
};

}  // namespace tarn::files
