#include "connectors/files/pattern.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <utility>

#include "base/file.h"
#include "base/file_system.h"
#include "base/interrupt.h"
#include "connectors/files/bucket_pattern.h"
#include "connectors/files/table_logs.h"
#include "connectors/s3/address.h"

namespace tarn::files {
namespace {

bool IsLocal(const std::string& path) { return path.starts_with('/') && PathExists(path); }

bool IsWildcard(const std::string& folder, const std::string& name) {
  return name.find_first_of("*?[") != std::string::npos && !IsLocal(JoinPath(folder, name));
}

// Returns false once `take` has.
bool Match(const std::string& path, std::span<const std::string> rest,
           const std::function<bool(const std::string&)>& take) {
  ThrowIfInterrupted();
  if (rest.empty()) return take(path);
  if (!IsWildcard(path, rest[0])) return Match(JoinPath(path, rest[0]), rest.subspan(1), take);
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) return true;
  const bool any_depth = rest[0] == "**";
  const std::vector<FolderEntry> entries = ListFolder(path);
  for (const FolderEntry& entry : entries) RefuseTableLog(path, entry.name);
  if (any_depth && !Match(path, rest.subspan(1), take)) return false;
  return std::ranges::all_of(entries, [&](const FolderEntry& entry) {
    const bool matches =
        any_depth ? entry.is_folder : fnmatch(rest[0].c_str(), entry.name.c_str(), 0) == 0;
    if (!matches || IsHidden(entry.name, entry.is_folder)) return true;
    const std::string next = JoinPath(path, entry.name);
    // A lake must not feed on itself.
    if (entry.is_folder && PathExists(next + "/.tarn")) return true;
    return Match(next, rest.subspan(any_depth ? 0 : 1), take);
  });
}

}  // namespace

bool IsPattern(const std::string& address) {
  const bool in_bucket = s3::IsAddress(address);
  if (address.ends_with('/') || !(in_bucket || address.starts_with('/'))) return false;
  if (in_bucket && s3::Address::Parse(address).key.empty()) return false;
  const std::string name = FileName(address);
  return !Ending::Of(name).format.empty() ||
         (name.find('*') != std::string::npos && !IsLocal(address));
}

std::string TableNameOf(const std::string& pattern) {
  for (std::string path = pattern; path.size() > 1; path = ParentPath(path)) {
    const std::string name = FileName(path);
    std::string_view stem = Ending::Of(name).stem;
    if (!IsLocal(path)) stem = stem.substr(0, stem.find_first_of("*?[{"));
    stem = stem.substr(0, stem.find_last_not_of("-_. ") + 1);
    if (!stem.empty() && !IsHiveFolder(stem)) return std::string(stem);
  }
  return "files";
}

Pattern::Pattern(const std::string& text) : base("/") {
  std::filesystem::path path = text;
  if (s3::IsAddress(text)) {
    s3::Address address = s3::Address::Parse(text);
    path = std::exchange(address.key, "");
    base = address.ToText();
  }
  for (std::string name : path.relative_path()) {
    if (rest.empty() && !IsWildcard(base, name)) {
      base = JoinPath(base, name);
    } else {
      rest.push_back(std::move(name));
    }
  }
  if (!rest.empty() && rest.back() == "**") rest.emplace_back("*");
}

bool Pattern::BaseExists() const {
  return s3::IsAddress(base) ? BucketHasBase(*this) : PathExists(base);
}

int64_t Pattern::ForEachFile(const std::function<bool(InputFile)>& take) const {
  if (s3::IsAddress(base)) {
    ForEachObject(*this, take);
    return 0;
  }
  int64_t unsettled = 0;
  Match(base, rest, [&](const std::string& path) {
    InputFile file = {.path = path};
    const std::optional<int64_t> wait = file.Look();
    unsettled = std::max(unsettled, wait.value_or(0));
    return !wait || take(std::move(file));
  });
  return unsettled;
}

bool IsHiveFolder(std::string_view name) {
  return name.find('=') != std::string_view::npos && !name.starts_with('=');
}

bool IsHidden(std::string_view name, bool is_folder) {
  if (!name.starts_with('_')) return name.starts_with('.');
  return is_folder ? !IsHiveFolder(name) : Ending::Of(name).format.empty();
}

}  // namespace tarn::files
