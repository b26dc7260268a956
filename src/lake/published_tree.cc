#include "lake/published_tree.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/file.h"
#include "lake/durability.h"

namespace tarn {
namespace {

constexpr std::string_view kPublishedEnding = ".parquet";

Error Foreign(const std::string& path) {
  return Error(
             ErrorKind::kLake,
             fmt::format("'{}' lies where the table is published, and tarn did not write it", path))
      .WithHint("move it elsewhere, or choose another --lake or another name with --as");
}

}  // namespace

PublishedTree::PublishedTree(const Lake& lake, const std::string& table,
                             std::span<const std::string> expected)
    : lake_(lake),
      file_system_(lake.file_system()),
      root_(lake.paths().Published(table)),
      data_(lake.paths().Data(table)),
      workshop_(file_system_, lake.paths().Scratch(table)) {
  struct stat status = {};
  if (lstat(root_.c_str(), &status) != 0) return;
  if (!S_ISDIR(status.st_mode)) throw Foreign(root_);
  Scan("", ByFolder(expected));
}

PublishedTree::Folders PublishedTree::ByFolder(std::span<const std::string> data_paths) {
  Folders folders;
  for (const std::string& path : data_paths) {
    folders[ParentPath(path)].insert(PublishedPath(FileName(path)));
  }
  return folders;
}

void PublishedTree::Scan(const std::string& folder, const Folders& expected) {
  Names& names = found_[folder];
  const auto listed = expected.find(folder);
  for (FolderEntry& entry : ListFolder(JoinPath(root_, folder))) {
    if (entry.is_folder) {
      Scan(JoinPath(folder, entry.name), expected);
      continue;
    }
    const bool own =
        (listed != expected.end() && listed->second.contains(entry.name)) ||
        (entry.name.ends_with(kPublishedEnding) && PathExists(StoredPath(folder, entry.name)));
    if (!own) throw Foreign(JoinPath(JoinPath(root_, folder), entry.name));
    names.insert(std::move(entry.name));
  }
}

bool PublishedTree::HasSubfolder(const std::string& folder) const {
  if (folder.empty()) return found_.size() > 1;
  const auto next = found_.lower_bound(folder + "/");
  return next != found_.end() && next->first.starts_with(folder + "/");
}

std::string PublishedTree::StoredPath(const std::string& folder, const std::string& name) const {
  return JoinPath(JoinPath(data_, folder),
                  name.substr(0, name.size() - kPublishedEnding.size()) + ".data");
}

void PublishedTree::Show(std::span<const std::string> data_paths) {
  const Folders wanted = ByFolder(data_paths);
  const bool any_stays = std::ranges::any_of(wanted, [&](const auto& folder) {
    const auto found = found_.find(folder.first);
    return found != found_.end() && std::ranges::any_of(folder.second, [&](const auto& name) {
             return found->second.contains(name);
           });
  });
  workshop_.Clear();
  if (any_stays) {
    for (const auto& [folder, names] : wanted) Update(folder, names);
    Names needed;
    for (const std::string& folder : std::views::keys(wanted)) AddWithParents(needed, folder, "");
    for (const auto& [folder, names] : std::views::reverse(found_)) {
      if (!needed.contains(folder)) {
        Remove(folder);
      } else if (!wanted.contains(folder)) {
        Update(folder, {});
      }
    }
  } else if (!wanted.empty()) {
    Replace("", wanted);
  } else if (!found_.empty()) {
    Remove("");
  }
  file_system_.SyncFolders({unsynced_.begin(), unsynced_.end()});
  // Only now, as a reader may have been about to list one of the old folders.
  workshop_.Clear();
  if (wanted.empty()) workshop_.RemoveSpares();
}

void PublishedTree::Place(const std::string& folder, const std::string& name,
                          const std::string& destination) {
  const std::string stored = StoredPath(folder, name);
  if (file_system_.Link(stored, JoinPath(destination, name))) return;
  const std::string copy = workshop_.NewPath();
  file_system_.Copy(stored, copy);
  file_system_.Seal({copy});
  file_system_.Rename(copy, JoinPath(destination, name));
}

void PublishedTree::Update(const std::string& folder, const Names& wanted) {
  const auto found = found_.find(folder);
  const Names none;
  const Names& present = found == found_.end() ? none : found->second;
  std::vector<std::string> added;
  std::vector<std::string> removed;
  std::ranges::set_difference(wanted, present, std::back_inserter(added));
  std::ranges::set_difference(present, wanted, std::back_inserter(removed));
  if (added.empty() && removed.empty()) return;

  const std::string path = JoinPath(root_, folder);
  if (added.size() + removed.size() > 1 && !HasSubfolder(folder)) {
    Replace(folder, {{folder, wanted}});
    return;
  }
  workshop_.MakeFolders(path);
  for (const std::string& name : added) Place(folder, name, path);
  for (const std::string& name : removed) file_system_.RemoveFile(JoinPath(path, name));
  AddWithParents(unsynced_, path, root_);
}

void PublishedTree::Replace(const std::string& top, const Folders& wanted) {
  const std::string incoming = workshop_.NewPath();
  for (const auto& [folder, names] : wanted) {
    const std::string path = JoinPath(incoming, folder.substr(top.size()));
    workshop_.MakeFolders(path);
    for (const std::string& name : names) Place(folder, name, path);
    AddWithParents(unsynced_, JoinPath(root_, folder), lake_.paths().root());
  }

  const std::string target = JoinPath(root_, top);
  if (!found_.contains(top)) {
    workshop_.MakeFolders(ParentPath(target));
    file_system_.Rename(incoming, target);
  } else if (!file_system_.Exchange(incoming, target)) {
    file_system_.Rename(target, workshop_.NewPath());
    file_system_.Rename(incoming, target);
  }
}

void PublishedTree::Remove(const std::string& folder) {
  const std::string path = JoinPath(root_, folder);
  file_system_.Rename(path, workshop_.NewPath());
  unsynced_.erase(path);
  unsynced_.insert(ParentPath(path));
}

}  // namespace tarn
