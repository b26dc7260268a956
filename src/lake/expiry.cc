#include "lake/expiry.h"

#include <sys/stat.h>

#include <functional>
#include <unordered_set>

#include "base/calendar.h"
#include "base/file.h"
#include "catalog/catalog_writer.h"
#include "lake/draft.h"
#include "lake/pack.h"

namespace tarn {
namespace {

constexpr size_t kNewestVersions = 24;

// Removes the files below `root` that `is_garbage` picks by their path from there, and the folders
// that this leaves empty.
struct Sweeper {
  FileSystem& file_system;
  std::string root;
  std::function<bool(const std::string&)> is_garbage;

  int64_t Sweep(const std::string& folder) const {
    int64_t bytes = 0;
    bool holds_file = false;
    for (const FolderEntry& entry : ListFolder(JoinPath(root, folder))) {
      const std::string child = JoinPath(folder, entry.name);
      if (entry.is_folder) {
        bytes += Sweep(child);
      } else if (is_garbage(child)) {
        const std::string path = JoinPath(root, child);
        struct stat status = {};
        if (stat(path.c_str(), &status) == 0) bytes += status.st_size;
        file_system.RemoveFile(path);
      } else {
        holds_file = true;
      }
    }
    if (!holds_file) file_system.RemoveFolder(JoinPath(root, folder));
    return bytes;
  }
};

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

int64_t RemoveUnlisted(Lake& lake, const std::string& table) {
  std::unordered_set<std::string> files;
  std::unordered_set<std::string> packs;
  for (StoredFile& file : lake.catalog().StoredFiles(table)) {
    files.insert(std::move(file.path));
    AddNamedPacks(file.positions, packs);
  }
  int64_t snapshot = 0;
  for (const TableVersion& version : lake.catalog().History(table)) {
    AddNamedPacks(version.checkpoint, packs);
    snapshot = version.snapshot;
  }
  ListDrafts(lake.paths().Positions(table), snapshot, files, packs);
  const Sweeper data = {.file_system = lake.file_system(),
                        .root = lake.paths().Data(table),
                        .is_garbage = [&](const std::string& path) {
                          return path.ends_with(".data") && !files.contains(path);
                        }};
  const Sweeper positions = {
      .file_system = lake.file_system(),
      .root = lake.paths().Positions(table),
      .is_garbage = [&](const std::string& path) { return !packs.contains(path); }};
  return data.Sweep("") + positions.Sweep("");
}

}  // namespace tarn
