#include "lake/workshop.h"

#include <utility>

#include "base/file.h"
#include "base/hash.h"

namespace tarn {

Workshop::Workshop(FileSystem& file_system, std::string scratch)
    : file_system_(file_system), scratch_(std::move(scratch)) {}

std::string Workshop::NewPath() {
  constexpr int kWithoutListing = 0333;
  if (paths_ == 0) {
    file_system_.MakeFolders(Spares());
    file_system_.MakeFolder(Hidden(), kWithoutListing);
    file_system_.Write(Sign(), 0, "Read lake/TABLE/**/*.parquet, or let `tarn sync` finish.\n");
    MakeFolders(Bench());
  }
  return JoinPath(Bench(), std::to_string(++paths_));
}

std::string Workshop::PathForFile() {
  file_system_.MakeFolders(scratch_);
  // Renaming a file over another link to it leaves both.
  if (PathExists(Loose())) file_system_.RemoveFile(Loose());
  return Loose();
}

void Workshop::MakeFolders(const std::string& path) {
  if (PathExists(path)) return;
  MakeFolders(ParentPath(path));
  if (!spares_) spares_ = ListFolder(Spares());
  if (spares_->empty()) {
    file_system_.MakeFolder(path, 0777);
    return;
  }
  const std::string spare = JoinPath(Spares(), spares_->back().name);
  spares_->pop_back();
  // A power cut can undo the emptying of a spare.
  for (const FolderEntry& entry : ListFolder(spare)) {
    const std::string child = JoinPath(spare, entry.name);
    entry.is_folder ? file_system_.RemoveTree(child) : file_system_.RemoveFile(child);
  }
  file_system_.Rename(spare, path);
}

void Workshop::Clear() {
  if (PathExists(Loose())) file_system_.RemoveFile(Loose());
  if (!PathExists(Hidden())) return;
  file_system_.MakeFolders(Spares());
  if (PathExists(Bench())) Recycle(Bench());
  file_system_.RemoveFile(Sign());
  file_system_.RemoveFolder(Hidden());
  paths_ = 0;
  spares_.reset();
}

void Workshop::Recycle(const std::string& folder) {
  for (const FolderEntry& entry : ListFolder(folder)) {
    const std::string child = JoinPath(folder, entry.name);
    entry.is_folder ? Recycle(child) : file_system_.RemoveFile(child);
  }
  file_system_.Rename(folder, JoinPath(Spares(), UniqueName()));
}

void Workshop::RemoveSpares() {
  if (PathExists(scratch_)) file_system_.RemoveTree(scratch_);
}

}  // namespace tarn
