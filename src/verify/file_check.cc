#include "verify/file_check.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>

#include "base/file.h"
#include "base/parallel.h"
#include "lake/data_file_reader.h"

namespace tarn {
namespace {

using Kind = FileProblem::Kind;

void FindForeign(const std::string& folder, const std::set<std::string>& listed,
                 std::vector<FileProblem>& problems) {
  for (const FolderEntry& entry : ListFolder(folder)) {
    const std::string path = JoinPath(folder, entry.name);
    if (entry.is_folder) {
      FindForeign(path, listed, problems);
    } else if (!listed.contains(path)) {
      problems.push_back({.kind = Kind::kForeign, .path = path});
    }
  }
}

std::optional<FileProblem> Inspect(const std::string& path, const DataFile& file) {
  if (IsSound(path, file)) return std::nullopt;
  return FileProblem{.kind = PathExists(path) ? Kind::kDamaged : Kind::kMissing, .path = path};
}

// Rows are compared with the catalog's partition values, and other readers take the folders'.
bool PathSpellsPartition(const DataFile& file) {
  std::string folder = ParentPath(file.path);
  for (size_t key = file.partition.size(); key-- > 0; folder = ParentPath(folder)) {
    const std::string value = folder.substr(folder.rfind('=') + 1);
    if (value != EscapePartitionValue(file.partition[key], false) &&
        value != EscapePartitionValue(file.partition[key], true)) {
      return false;
    }
  }
  return folder.empty();
}

}  // namespace

std::optional<TableLock> LockIfWritable(Lake& lake, const std::string& table) {
  if (access(lake.paths().Locks().c_str(), W_OK) != 0) return std::nullopt;
  return TableLock(lake, table);
}

std::vector<DataFile> CheckFiles(const Lake& lake, const TableVersion& table,
                                 std::vector<DataFile> files, VerifyReport& report) {
  const std::string tree = lake.paths().Published(table.name);
  const auto published = [&](std::string_view path) { return JoinPath(tree, PublishedPath(path)); };
  std::vector<std::optional<FileProblem>> in_tree(files.size());
  std::vector<std::optional<FileProblem>> in_store(files.size());
  lake.progress().Begin(table.name + ": checking files", table.bytes);
  ParallelFor(files.size(), lake.resources().threads, [&](size_t i, int /*worker*/) {
    const std::string stored = JoinPath(lake.paths().Data(table.name), files[i].path);
    in_tree[i] = Inspect(published(files[i].path), files[i]);
    std::error_code missing;
    if (!std::filesystem::equivalent(stored, published(files[i].path), missing)) {
      in_store[i] = Inspect(stored, files[i]);
    }
    lake.progress().Advance(files[i].bytes, files[i].rows);
  });

  std::set<std::string> listed;
  std::vector<DataFile> sound;
  for (size_t i = 0; i < files.size(); ++i) {
    listed.insert(published(files[i].path));
    if (!PathSpellsPartition(files[i])) {
      report.problems.push_back(
          fmt::format("'{}' is not in its partition's folder", files[i].path));
    }
    if (in_store[i]) report.file_problems.push_back(*in_store[i]);
    if (in_tree[i]) {
      report.file_problems.push_back(*in_tree[i]);
    } else {
      sound.push_back(std::move(files[i]));
    }
  }
  if (files.empty() && !table.empty_file.empty()) {
    const std::string& path = *listed.insert(published(table.empty_file)).first;
    if (!PathExists(path)) {
      report.file_problems.push_back({.kind = Kind::kMissing, .path = path});
    } else if (ReadFileIfPresent(path) !=
               ReadFileIfPresent(JoinPath(lake.paths().Data(table.name), table.empty_file))) {
      report.file_problems.push_back({.kind = Kind::kDamaged, .path = path});
    }
  }
  FindForeign(tree, listed, report.file_problems);
  std::ranges::sort(report.file_problems, {}, &FileProblem::path);
  return sound;
}

}  // namespace tarn
