#include "lake/tree_check.h"

#include <unordered_map>
#include <unordered_set>

#include "base/file.h"
#include "base/file_system.h"
#include "catalog/lake_paths.h"
#include "lake/tidy_mark.h"

namespace tarn {

bool TreeStillShows(const std::string& root, std::span<const std::string_view> paths,
                    int64_t checked_at) {
  std::unordered_map<std::string_view, bool> is_listed = {{"", false}};  // By folder.
  for (const std::string_view path : paths) {
    std::string_view folder = FolderOf(path);
    while (is_listed.try_emplace(folder, false).second) folder = FolderOf(folder);
  }
  std::unordered_set<std::string> found;
  for (auto& [folder, listed] : is_listed) {
    const std::string path = JoinPath(root, folder);
    const std::optional<int64_t> changed_at = FolderChangeTime(path);
    if (!changed_at) return false;
    listed = *changed_at >= checked_at;
    if (!listed) continue;
    for (const FolderEntry& entry : ListFolder(path)) {
      std::string child = JoinPath(folder, entry.name);
      if (!entry.is_folder || !is_listed.contains(child)) found.insert(std::move(child));
    }
  }
  for (const std::string_view path : paths) {
    if (is_listed.at(FolderOf(path)) && found.erase(PublishedPath(path)) == 0) return false;
  }
  return found.empty();
}

std::string_view FolderOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

}  // namespace tarn
