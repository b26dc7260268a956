#include "push/local_table.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "push/hosts.h"
#include "push/signs.h"

namespace tarn {
namespace {

bool HasShards(const TableVersion& table) {
  const auto checkpoint = nlohmann::json::parse(table.checkpoint, nullptr, false);
  return checkpoint.contains("constants") && !checkpoint["constants"].empty();
}

const std::string& LakePathOf(const LocalTable& table, const PushedFile& file) {
  const auto found = table.lake_paths.find(file.path);
  return found != table.lake_paths.end() ? found->second : file.path;
}

}  // namespace

LocalTable LocalTable::Of(const Catalog& catalog, int64_t snapshot, const TableVersion& table) {
  Manifest manifest = {.table = table.name, .snapshot = snapshot, .layout = catalog.Layout(table)};
  const std::string data_folder = catalog.paths().Data(table.name);
  for (DataFile& file : catalog.Files(table)) {
    manifest.files.push_back({.path = PublishedPath(file.path),
                              .bytes = file.bytes,
                              .rows = file.rows,
                              .hash = std::move(file.hash),
                              .partition = std::move(file.partition)});
  }
  std::ranges::sort(manifest.files, {}, &PushedFile::path);

  // The placeholder lies in no partition, and so would spoil the tree of the hosts yet to come.
  const auto expects_others = [&] {
    return !manifest.layout.partition_keys.empty() &&
           (table.is_view() ? std::ranges::any_of(catalog.Tables(snapshot), HasShards)
                            : HasShards(table));
  };
  if (!table.empty_file.empty() && !expects_others()) {
    const std::string bytes =
        File::Open(JoinPath(data_folder, table.empty_file), O_RDONLY).ReadToEnd();
    manifest.files.push_back({.path = PublishedPath(table.empty_file),
                              .bytes = std::ssize(bytes),
                              .hash = WideHash(bytes).ToHex()});
  }
  return {.name = table.name,
          .folder = TableFolder(table.name),
          .manifest = std::move(manifest),
          .data_folder = data_folder};
}

LocalTable LocalTable::Absent(const std::string& folder) {
  return {.name = TableOfFolder(folder), .folder = folder};
}

void LocalTable::TakePathsOf(const HostState& host) {
  if (!manifest) return;
  for (PushedFile& file : manifest->files) file.path = LakePathOf(*this, file);
  lake_paths.clear();
  std::unordered_set<std::string_view> taken;
  const auto take = [&](PushedFile& file, const std::string& path) {
    if (!taken.insert(path).second) return false;
    if (path != file.path) lake_paths.emplace(path, std::exchange(file.path, path));
    return true;
  };

  // The keys are a folder and a hash, and a folder alone.
  std::multimap<std::string, const std::string*> paths;
  for (const PushedFile* file : FilesOf(host)) {
    paths.emplace(ParentPath(file->path) + '\0' + file->hash, &file->path);
    paths.emplace(ParentPath(file->path), &file->path);
  }
  if (host.claim) {
    for (const std::string& path : host.claim->leaving) {
      if (!IsSign(path)) paths.emplace(ParentPath(path), &path);
    }
  }
  const auto take_one = [&](PushedFile& file, const std::string& key) {
    for (auto one = paths.lower_bound(key); one != paths.end() && one->first == key;) {
      const std::string& path = *one->second;
      one = paths.erase(one);
      if (take(file, path)) return true;
    }
    return false;
  };
  std::vector<PushedFile*> unmatched;
  for (PushedFile& file : manifest->files) {
    if (!take_one(file, ParentPath(file.path) + '\0' + file.hash)) unmatched.push_back(&file);
  }
  for (PushedFile* file : unmatched) {
    if (take_one(*file, ParentPath(file->path)) || !taken.contains(file->path)) continue;
    // A restore has brought back a file whose name another holds by now.
    const std::string fresh = JoinPath(ParentPath(file->path), UniqueName() + ".parquet");
    lake_paths.emplace(fresh, std::exchange(file->path, fresh));
  }
  std::ranges::sort(manifest->files, {}, &PushedFile::path);
}

std::string LocalTable::PathOf(const PushedFile& file) const {
  const std::string& published = LakePathOf(*this, file);
  std::string path = JoinPath(data_folder, published.substr(0, published.rfind('.')) + ".data");
  struct stat status = {};
  if (stat(path.c_str(), &status) == 0 && status.st_size == file.bytes) return path;
  throw Error(ErrorKind::kLake, fmt::format("'{}' is missing, or not as it was written", path))
      .WithHint(fmt::format("run `tarn verify {}`", ShellWord(name)));
}

}  // namespace tarn
