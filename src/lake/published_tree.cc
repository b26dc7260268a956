#include "lake/published_tree.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "lake/durability.h"
#include "lake/tree_check.h"

namespace tarn {
namespace {

constexpr std::string_view kPublishedEnding = ".parquet";

Error Foreign(const std::string& path) {
  return Error(
             ErrorKind::kLake,
             fmt::format("'{}' lies where the table is published, and tarn did not write it", path))
      .WithHint("move it elsewhere, or choose another --lake or another name with --as");
}

// Keeps just the files of folders that differ, unless no file stays. Returns whether one does.
bool KeepChangedFolders(PublishedTree::Paths& before, PublishedTree::Paths& after) {
  // Files that stay mostly keep their order, which spares a table of them all.
  std::unordered_set<std::string_view> leaving;
  std::unordered_set<std::string_view> changed;
  auto next = before.begin();
  for (const std::string_view path : after) {
    if (leaving.erase(path) > 0) continue;
    while (next != before.end() && *next != path) leaving.insert(*next++);
    if (next == before.end()) {
      changed.insert(FolderOf(path));
    } else {
      ++next;
    }
  }
  leaving.insert(next, before.end());
  if (leaving.size() == before.size()) return false;
  for (const std::string_view path : leaving) changed.insert(FolderOf(path));
  for (PublishedTree::Paths* paths : {&before, &after})
    std::erase_if(*paths, [&](std::string_view path) { return !changed.contains(FolderOf(path)); });
  return true;
}

}  // namespace

PublishedTree::PublishedTree(const Lake& lake, const std::string& table, Paths before, Paths after,
                             Scope scope)
    : lake_(lake),
      file_system_(lake.file_system()),
      root_(lake.paths().Published(table)),
      data_(lake.paths().Data(table)),
      workshop_(file_system_, lake.paths().Scratch(table)),
      others_stay_(scope == Scope::kChanges && KeepChangedFolders(before, after)),
      wanted_(ByFolder(after)) {
  const Folders expected = before == after ? Folders() : ByFolder(before);
  if (!others_stay_) {
    ScanIfPresent("", before == after ? wanted_ : expected);
    return;
  }
  for (const Folders* folders : {&expected, &std::as_const(wanted_)}) {
    for (const std::string& folder : std::views::keys(*folders)) ScanIfPresent(folder, expected);
  }
}

PublishedTree::Folders PublishedTree::ByFolder(const Paths& paths) {
  Folders folders;
  for (const std::string_view path : paths) {
    folders[std::string(FolderOf(path))].insert(PublishedPath(FileName(std::string(path))));
  }
  return folders;
}

void PublishedTree::ScanIfPresent(const std::string& folder, const Folders& expected) {
  const std::string path = JoinPath(root_, folder);
  struct stat status = {};
  if (found_.contains(folder) || lstat(path.c_str(), &status) != 0) return;
  if (!S_ISDIR(status.st_mode)) throw Foreign(path);
  Scan(folder, expected);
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

void PublishedTree::Show(std::span<PublishedTree> trees) {
  Names unsynced;
  for (PublishedTree& tree : trees) {
    tree.Change();
    unsynced.merge(tree.unsynced_);
  }
  trees.front().file_system_.SyncFolders({unsynced.begin(), unsynced.end()});
  for (PublishedTree& tree : trees) tree.Tidy();
}

bool PublishedTree::AnyStays() const {
  return others_stay_ || std::ranges::any_of(wanted_, [&](const auto& folder) {
           const auto found = found_.find(folder.first);
           return found != found_.end() &&
                  std::ranges::any_of(folder.second, [&](const auto& name) {
                    return found->second.contains(name);
                  });
         });
}

void PublishedTree::Change() {
  workshop_.Clear();
  if (AnyStays()) {
    for (const auto& [folder, names] : wanted_) Update(folder, names);
    Names needed;
    for (const std::string& folder : std::views::keys(wanted_)) AddWithParents(needed, folder, "");
    for (const auto& [folder, names] : std::views::reverse(found_)) {
      if (!needed.contains(folder)) {
        Remove(folder);
      } else if (!wanted_.contains(folder)) {
        Update(folder, {});
      }
    }
  } else if (found_.empty() && wanted_.size() == 1 && wanted_.begin()->second.size() == 1) {
    // A lone file comes at once, with no folder built aside.
    Update(wanted_.begin()->first, wanted_.begin()->second);
    unsynced_.insert(lake_.paths().root());
  } else if (!wanted_.empty()) {
    Replace("", wanted_);
  } else if (!found_.empty()) {
    Remove("");
  }
}

void PublishedTree::Tidy() {
  if (others_stay_) {
    // The folders above a partition that is gone may have others in them.
    Names above;
    for (const std::string& folder : std::views::keys(found_)) {
      if (!wanted_.contains(folder)) AddWithParents(above, JoinPath(root_, folder), root_);
    }
    for (const std::string& folder : std::views::reverse(above)) file_system_.RemoveFolder(folder);
  }
  // Only now, as a reader may have been about to list one of the old folders.
  workshop_.Clear();
}

void PublishedTree::Place(const std::string& folder, const std::string& name,
                          const std::string& path) {
  const std::string stored = StoredPath(folder, name);
  if (file_system_.Link(stored, path)) return;
  const std::string copy = workshop_.PathForFile();
  file_system_.Copy(stored, copy);
  file_system_.Seal({copy});
  file_system_.Rename(copy, path);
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
  if (added.size() == 1 && removed.size() == 1) {
    // The new file goes by the old name for a moment, which spares building a folder aside.
    const std::string aside = workshop_.PathForFile();
    Place(folder, added[0], aside);
    file_system_.Rename(aside, JoinPath(path, removed[0]));
    file_system_.Rename(JoinPath(path, removed[0]), JoinPath(path, added[0]));
    unsynced_.insert(path);
    return;
  }
  if (added.size() + removed.size() > 1 && !HasSubfolder(folder)) {
    Replace(folder, {{folder, wanted}});
    return;
  }
  workshop_.MakeFolders(path);
  for (const std::string& name : added) Place(folder, name, JoinPath(path, name));
  for (const std::string& name : removed) file_system_.RemoveFile(JoinPath(path, name));
  AddWithParents(unsynced_, path, root_);
}

void PublishedTree::Replace(const std::string& top, const Folders& wanted) {
  const std::string incoming = workshop_.NewPath();
  for (const auto& [folder, names] : wanted) {
    const std::string path = JoinPath(incoming, folder.substr(top.size()));
    workshop_.MakeFolders(path);
    for (const std::string& name : names) Place(folder, name, JoinPath(path, name));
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
