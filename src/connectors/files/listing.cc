#include "connectors/files/listing.h"

#include <arrow/util/uri.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "connectors/files/pattern.h"
#include "connectors/files/table_logs.h"
#include "connectors/s3/address.h"

namespace tarn::files {
namespace {

constexpr int64_t kMostFiles = 1'000'000;
constexpr int64_t kBytesPerFile = 1000;

// Above `root`, only the key=value folders that reach down to it count.
std::vector<FolderValue> FolderValues(const std::string& path, const std::string& root) {
  std::vector<FolderValue> values;
  for (std::string folder = ParentPath(path); folder.size() > 1; folder = ParentPath(folder)) {
    const std::string name = FileName(folder);
    if (!IsHiveFolder(name) && folder.size() <= root.size()) break;
    if (!IsHiveFolder(name)) continue;
    const std::string text = name.substr(name.find('=') + 1);
    FolderValue value = {.column = arrow::util::UriUnescape(name.substr(0, name.find('=')))};
    if (text != "__HIVE_DEFAULT_PARTITION__" && text != "NULL")
      value.text = arrow::util::UriUnescape(text);
    values.insert(values.begin(), std::move(value));
  }
  return values;
}

std::string_view Family(std::string_view format) { return format == "tsv" ? "csv" : format; }

// Leaves the files of one format in the listing.
void SettleFormat(Listing& listing, const std::string& stated) {
  const auto format_of = [](const InputFile& file) { return Family(Ending::Of(file.name).format); };
  std::vector<InputFile>& files = listing.files;
  if (files.empty()) return;
  const std::string first = files[0].name;
  const auto known =
      std::ranges::find_if(files, [&](auto& file) { return !format_of(file).empty(); });
  if (stated.empty() && known == files.end()) {
    throw Error(ErrorKind::kSource, fmt::format("the name '{}' does not tell its format", first))
        .WithHint("give --format; for SQLite files, write {name} in place of the wildcard");
  }
  listing.format = stated.empty() ? format_of(*known) : Family(stated);
  const auto is_of_format = [&](const InputFile& file) {
    return format_of(file) == listing.format;
  };
  // A format that no name has overrules them all.
  if (std::ranges::none_of(files, is_of_format)) return;
  for (const InputFile& file : files) {
    if (!stated.empty() || format_of(file).empty() || is_of_format(file)) continue;
    throw Error(ErrorKind::kSource,
                fmt::format("'{}' and '{}' are of different formats", known->name, file.name))
        .WithHint("pick one with --format, or with a pattern such as '*.csv'");
  }
  const auto others = std::ranges::stable_partition(files, is_of_format);
  if (others.empty()) return;
  listing.notes.push_back(fmt::format("passed over {} not named as {}, such as '{}'",
                                      FormatCount(std::ssize(others), "file"), listing.format,
                                      others.front().name));
  files.erase(others.begin(), others.end());
}

}  // namespace

void CheckBase(const std::string& pattern) {
  const Pattern split(pattern);
  if ((s3::IsAddress(pattern) && !split.rest.empty()) || split.BaseExists()) return;
  throw Error(ErrorKind::kSource, fmt::format("there is no '{}'", split.base))
      .WithHint("check the path");
}

Listing ListFiles(const std::string& pattern, const std::string& format,
                  const Resources& resources) {
  const Pattern split(pattern);
  const std::string root = split.rest.empty() ? ParentPath(split.base) : split.base;
  Listing listing;
  std::vector<InputFile>& files = listing.files;
  const int64_t most = std::min(resources.memory_bytes / kBytesPerFile, kMostFiles);
  TablesAround tables(split.base);
  const int64_t unsettled = split.ForEachFile([&](InputFile file) {
    if (std::ssize(files) == most) {
      throw Error(ErrorKind::kSource,
                  fmt::format("the pattern matches more than {}", FormatCount(most, "file")))
          .WithHint(most < kMostFiles ? "raise --memory"
                                      : "sync it in parts, each with a --set of its own");
    }
    file.name = file.path.substr(JoinPath(root, "x").size() - 1);
    file.folders = FolderValues(file.path, root);
    file.compressed = Ending::Of(file.path).compressed;
    tables.AddFile(file.path);
    files.push_back(std::move(file));
    return true;
  });
  if (!split.rest.empty()) tables.Refuse();
  if (files.empty()) CheckBase(pattern);
  // A pattern with two `**` can reach a file in several ways.
  std::ranges::sort(files, {}, &InputFile::path);
  files.erase(std::ranges::unique(files, {}, &InputFile::path).begin(), files.end());
  // A write after this gives another stamp, and one before it is read.
  SleepUnlessInterrupted(std::chrono::microseconds(unsettled));
  SettleFormat(listing, format);
  return listing;
}

}  // namespace tarn::files
