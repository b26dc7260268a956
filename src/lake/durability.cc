#include "lake/durability.h"

#include <algorithm>

#include "base/file.h"
#include "base/parallel.h"

namespace tarn {

void SealFiles(const Lake& lake, std::vector<std::string> files, const std::string& top) {
  std::ranges::sort(files);
  files.erase(std::ranges::unique(files).begin(), files.end());
  ParallelFor(files.size(), lake.resources().threads,
              [&](size_t i, int) { lake.file_system().Seal(files[i]); });
  std::set<std::string> folders;
  for (const std::string& file : files) AddWithParents(folders, ParentPath(file), top);
  SyncFolders(lake, folders);
}

void AddWithParents(std::set<std::string>& folders, std::string folder, const std::string& top) {
  while (folders.insert(folder).second && folder.size() > top.size()) folder = ParentPath(folder);
}

void SyncFolders(const Lake& lake, const std::set<std::string>& folders) {
  const std::vector<std::string> list(folders.begin(), folders.end());
  ParallelFor(
      list.size(), lake.resources().threads,
      [&](size_t i, int) { lake.file_system().SyncFolder(list[i]); }, OnInterrupt::kGoOn);
}

}  // namespace tarn
