#include "lake/expiry.h"

#include <sys/stat.h>

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>
#include <unordered_set>

#include "base/calendar.h"
#include "base/file.h"
#include "catalog/catalog_writer.h"
#include "lake/draft.h"
#include "lake/durability.h"
#include "lake/pack.h"

namespace tarn {
namespace {

constexpr size_t kNewestVersions = 24;

// Visits the paths, from `root`, of the files below one of its folders, and removes empty folders.
// Returns whether there were any.
bool VisitFiles(FileSystem& file_system, const std::string& root, const std::string& folder,
                const std::function<void(std::string)>& visit) {
  bool has_files = false;
  for (const FolderEntry& entry : ListFolder(JoinPath(root, folder))) {
    std::string child = JoinPath(folder, entry.name);
    if (entry.is_folder) {
      has_files |= VisitFiles(file_system, root, child, visit);
    } else {
      visit(std::move(child));
      has_files = true;
    }
  }
  if (!has_files) file_system.RemoveFolder(JoinPath(root, folder));
  return has_files;
}

// Also removes the folders that this leaves empty. Returns the files' size.
int64_t RemoveFiles(const Lake& lake, const std::string& root, std::span<const std::string> paths) {
  FileSystem& file_system = lake.file_system();
  int64_t bytes = 0;
  std::set<std::string> folders;
  for (const std::string& path : paths) {
    const std::string whole = JoinPath(root, path);
    struct stat status = {};
    if (stat(whole.c_str(), &status) == 0) bytes += status.st_size;
    file_system.RemoveFile(whole);
    AddWithParents(folders, ParentPath(whole), root);
  }
  for (const std::string& folder : std::views::reverse(folders)) file_system.RemoveFolder(folder);
  return bytes;
}

}  // namespace

std::vector<TableVersion> VersionsToExpire(std::span<const TableVersion> history, int64_t now,
                                           std::optional<std::chrono::microseconds> keep) {
  std::vector<TableVersion> expired;
  for (size_t i = 0; i < history.size(); ++i) {
    const TableVersion& version = history[i];
    if (!version.end_time) continue;
    // A clock that was set back must not keep a version from `--keep 0s`.
    const bool old =
        std::max<int64_t>(now - *version.end_time, 0) >= keep.value_or(kKeepVersions).count();
    // What a drop or a restore replaced is what a user may want back.
    const bool undoes = i + 1 < history.size() &&
                        (history[i + 1].dropped() || history[i + 1].operation == "restore");
    const bool thinned = !keep && !undoes && i + kNewestVersions < history.size() &&
                         version.time / kMicrosPerHour == *version.end_time / kMicrosPerHour;
    if (old || thinned) expired.push_back(version);
  }
  return expired;
}

void Sweeper::Suspect(std::vector<std::string> paths) {
  is_tidy_ = false;
  for (std::string& path : paths) suspects_.insert(std::move(path));
}

int64_t Sweeper::Sweep(Lake& lake, const std::string& table, std::span<const DataFile> current) {
  if (is_tidy_) return 0;
  FileSystem& file_system = lake.file_system();
  const std::string data = lake.paths().Data(table);
  const std::string positions = lake.paths().Positions(table);
  if (must_list_) {
    VisitFiles(file_system, data, "", [&](std::string path) {
      if (path.ends_with(".data")) suspects_.insert(std::move(path));
    });
    must_list_ = false;
  }

  std::unordered_set<std::string> packs;
  const auto keep = [&](const auto& file) {
    if (!suspects_.empty()) suspects_.erase(file.path);
    AddNamedPacks(file.positions, packs);
  };
  std::ranges::for_each(current, keep);
  std::ranges::for_each(lake.catalog().OtherFiles(table), keep);
  int64_t snapshot = 0;
  for (const TableVersion& version : lake.catalog().History(table)) {
    AddNamedPacks(version.checkpoint, packs);
    snapshot = version.snapshot;
  }
  // What only a draft needs stays suspect, since a draft ends.
  std::unordered_set<std::string> drafted;
  std::unordered_set<std::string> of_drafts;
  ListDrafts(positions, snapshot, drafted, of_drafts);

  std::vector<std::string> unlisted;
  for (const std::string& path : suspects_) {
    if (!drafted.contains(path)) unlisted.push_back(path);
  }
  int64_t bytes = RemoveFiles(lake, data, unlisted);
  suspects_ = std::move(drafted);

  std::vector<std::string> unnamed;
  VisitFiles(file_system, positions, "", [&](std::string path) {
    if (!packs.contains(path) && !of_drafts.contains(path)) unnamed.push_back(std::move(path));
  });
  bytes += RemoveFiles(lake, positions, unnamed);
  is_tidy_ = of_drafts.empty();
  return bytes;
}

}  // namespace tarn
