#include "lake/durability.h"

#include <algorithm>

#include "base/file.h"

namespace tarn {

void SealFiles(FileSystem& file_system, std::vector<std::string> files, const std::string& top) {
  std::ranges::sort(files);
  files.erase(std::ranges::unique(files).begin(), files.end());
  file_system.Seal(files);
  std::set<std::string> folders;
  for (const std::string& file : files) AddWithParents(folders, ParentPath(file), top);
  file_system.SyncFolders({folders.begin(), folders.end()});
}

void AddWithParents(std::set<std::string>& folders, std::string folder, const std::string& top) {
  while (folders.insert(folder).second && folder.size() > top.size()) folder = ParentPath(folder);
}

}  // namespace tarn
