#include "connectors/files/bucket_pattern.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <ranges>
#include <span>

#include "base/hash.h"
#include "connectors/files/bucket_object.h"
#include "connectors/files/table_logs.h"
#include "connectors/s3/address.h"
#include "connectors/s3/bucket.h"

namespace tarn::files {
namespace {

using Names = std::span<const std::string>;
using Depth = s3::Bucket::Depth;

bool MatchesName(const std::string& pattern, const std::string& name, bool is_folder) {
  return pattern == name ||
         (fnmatch(pattern.c_str(), name.c_str(), 0) == 0 && !IsHidden(name, is_folder));
}

bool Matches(Names pattern, Names path) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  const bool is_folder = path.size() > 1;
  if (pattern[0] != "**")
    return MatchesName(pattern[0], path[0], is_folder) &&
           Matches(pattern.subspan(1), path.subspan(1));
  return Matches(pattern.subspan(1), path) ||
         (is_folder && !IsHidden(path[0], true) && Matches(pattern, path.subspan(1)));
}

// Looks into the same folders as a pattern of local files does.
void CheckFolders(const Pattern& pattern, Names path) {
  if (path.empty()) return;  // The object that stands for the base itself.
  std::string folder = pattern.base;
  Names rest = pattern.rest;
  for (const std::string& name : path.first(path.size() - 1)) {
    RefuseTableLog(folder, name);
    if (rest.size() == 1 || !MatchesName(rest[0], name, true)) return;
    if (rest[0] != "**") rest = rest.subspan(1);
    folder = JoinPath(folder, name);
  }
}

InputFile FileOf(const std::string& bucket, s3::Object object) {
  const std::string path = fmt::format("s3://{}/{}", bucket, object.key);
  if (object.etag.empty() && object.bytes > 0) {
    throw Error(ErrorKind::kSource, fmt::format("the server gives no ETag for '{}'", path))
        .WithHint("tarn needs one to tell when an object has changed");
  }
  return {.path = path,
          .bytes = object.bytes,
          .stamp = Hash64(fmt::format("{} {}", object.bytes, object.etag)),
          .is_remote = true,
          .object = std::make_shared<BucketObject>(s3::Bucket::Named(bucket), std::move(object))};
}

}  // namespace

bool BucketHasBase(const Pattern& pattern) {
  const s3::Address base = s3::Address::Parse(pattern.base);
  const s3::Bucket& bucket = s3::Bucket::Named(base.bucket);
  if (pattern.rest.empty()) return bucket.Find(base.key).has_value();
  bool found = false;
  const auto note = [&](const s3::Object&) {
    found = true;
    return false;
  };
  bucket.List(s3::FolderPrefix(base.key), Depth::kAll, note, 1);
  return found;
}

void ForEachObject(const Pattern& pattern, const std::function<bool(InputFile)>& take) {
  const s3::Address base = s3::Address::Parse(pattern.base);
  const s3::Bucket& bucket = s3::Bucket::Named(base.bucket);
  if (pattern.rest.empty()) {  // It takes no right to list the bucket.
    if (auto object = bucket.Find(base.key)) take(FileOf(base.bucket, std::move(*object)));
    return;
  }
  const std::string folder = s3::FolderPrefix(base.key);
  const std::string& first = pattern.rest[0];
  // One listing of a whole tree takes far fewer requests than one for each of its folders.
  bucket.List(folder + first.substr(0, first.find_first_of("*?[\\")),
              pattern.rest.size() == 1 ? Depth::kOneLevel : Depth::kAll, [&](s3::Object object) {
                std::vector<std::string> path;
                for (const auto name :
                     std::views::split(std::string_view(object.key).substr(folder.size()), '/'))
                  path.emplace_back(name.begin(), name.end());
                CheckFolders(pattern, path);
                if (object.key.ends_with('/') || !Matches(pattern.rest, path)) return true;
                return take(FileOf(base.bucket, std::move(object)));
              });
}

}  // namespace tarn::files
