#include "connectors/files/listing.h"

#include <arrow/util/uri.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

#include "base/file.h"
#include "base/file_system.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/units.h"

namespace tarn::files {
namespace {

constexpr size_t kMostFiles = 1'000'000;

using Names = std::vector<std::string>;

Names NamesOf(const std::string& path) {
  Names names;
  for (const auto& name : std::filesystem::path(path).relative_path()) names.push_back(name);
  return names;
}

bool IsWildcard(const std::string& folder, const std::string& name) {
  return name.find_first_of("*?[") != std::string::npos && !PathExists(JoinPath(folder, name));
}

// A pattern as the path before its first wildcard, and the names from there on.
struct Pattern {
  std::string base = "/";
  Names rest;

  explicit Pattern(const std::string& text) {
    for (std::string& name : NamesOf(text)) {
      if (rest.empty() && !IsWildcard(base, name)) {
        base = JoinPath(base, name);
      } else {
        rest.push_back(std::move(name));
      }
    }
    if (!rest.empty() && rest.back() == "**") rest.emplace_back("*");
  }
};

bool IsHiveFolder(std::string_view name) {
  return name.find('=') != std::string_view::npos && !name.starts_with('=');
}

// Writers keep their logs and unfinished files under such names. A lake must not feed on itself.
bool IsHidden(const std::string& folder, const FolderEntry& entry) {
  if (entry.name.starts_with('.')) return true;
  if (!entry.is_folder) return entry.name.starts_with('_') && Ending::Of(entry.name).format.empty();
  return (entry.name.starts_with('_') && !IsHiveFolder(entry.name)) ||
         PathExists(JoinPath(folder, entry.name) + "/.tarn");
}

void Match(const std::string& path, std::span<const std::string> rest, std::set<std::string>& all) {
  ThrowIfInterrupted();
  if (rest.empty()) {
    all.insert(path);
    if (all.size() <= kMostFiles) return;
    throw Error(ErrorKind::kSource,
                fmt::format("the pattern matches more than {}", FormatCount(kMostFiles, "file")))
        .WithHint("sync it in parts, each with a --set of its own");
  }
  if (!IsWildcard(path, rest[0])) return Match(JoinPath(path, rest[0]), rest.subspan(1), all);
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) return;
  const bool any_depth = rest[0] == "**";
  if (any_depth) Match(path, rest.subspan(1), all);
  for (const FolderEntry& entry : ListFolder(path)) {
    const bool matches =
        any_depth ? entry.is_folder : fnmatch(rest[0].c_str(), entry.name.c_str(), 0) == 0;
    if (matches && !IsHidden(path, entry))
      Match(JoinPath(path, entry.name), rest.subspan(any_depth ? 0 : 1), all);
  }
}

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

bool IsPattern(const std::string& address) {
  const std::string name = FileName(address);
  return address.starts_with('/') &&
         (!Ending::Of(name).format.empty() ||
          (name.find('*') != std::string::npos && !PathExists(address)));
}

std::string TableNameOf(const std::string& pattern) {
  for (std::string path = pattern; path.size() > 1; path = ParentPath(path)) {
    const std::string name = FileName(path);
    std::string_view stem = Ending::Of(name).stem;
    if (!PathExists(path)) stem = stem.substr(0, stem.find_first_of("*?[{"));
    stem = stem.substr(0, stem.find_last_not_of("-_. ") + 1);
    if (!stem.empty() && !IsHiveFolder(stem)) return std::string(stem);
  }
  return "files";
}

void CheckBase(const std::string& pattern) {
  const std::string base = Pattern(pattern).base;
  if (PathExists(base)) return;
  throw Error(ErrorKind::kSource, fmt::format("there is no '{}'", base)).WithHint("check the path");
}

Listing ListFiles(const std::string& pattern, const std::string& format) {
  CheckBase(pattern);
  const Pattern split(pattern);
  const std::string root = split.rest.empty() ? ParentPath(split.base) : split.base;
  std::set<std::string> paths;
  Match(split.base, split.rest, paths);

  Listing listing;
  int64_t unsettled = 0;
  for (const std::string& path : paths) {
    InputFile file = {.path = path, .name = path.substr(JoinPath(root, "x").size() - 1)};
    const std::optional<int64_t> wait = file.Look();
    if (!wait) continue;
    unsettled = std::max(unsettled, *wait);
    file.folders = FolderValues(path, root);
    file.compressed = Ending::Of(path).compressed;
    listing.files.push_back(std::move(file));
  }
  // A write after this gives another stamp, and one before it is read.
  SleepUnlessInterrupted(std::chrono::microseconds(unsettled));
  SettleFormat(listing, format);
  return listing;
}

}  // namespace tarn::files
