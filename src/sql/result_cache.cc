#include "sql/result_cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/file_system.h"
#include "base/hash.h"
#include "base/text.h"

namespace tarn {
namespace {

// The cache has a folder for each first digit of a key, and each is bounded on its own, so that
// storing an answer looks at few files. In all: 256 MiB and 2,048 answers.
constexpr int64_t kFolderBytes = int64_t{16} << 20;
constexpr size_t kFolderAnswers = 128;
constexpr size_t kChecksumLength = 32;

std::string CacheRoot() { return PrivateFolder("answers"); }

std::string Identity(const struct stat& file) {
  return fmt::format("{} {} {} {}.{}", file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec);
}

// Another build may answer or print differently.
std::string ProgramIdentity() {
  struct stat program = {};
  stat("/proc/self/exe", &program);
  return Identity(program);
}

// Takes the text up to the next NUL off `rest`.
std::string_view TakeField(std::string_view& rest) {
  const std::string_view field = rest.substr(0, rest.find('\0'));
  rest.remove_prefix(std::min(field.size() + 1, rest.size()));
  return field;
}

void Replace(const std::string& path, std::string_view bytes) {
  const std::string partial = path + "." + UniqueName();
  try {
    File::Open(partial, O_WRONLY | O_CREAT | O_EXCL, 0600).WriteAt(0, bytes);
    FileSystem().Rename(partial, path);
  } catch (const Error&) {
    FileSystem().RemoveFile(partial);
    throw;
  }
}

void MakeRoom(const std::string& folder, size_t bytes) {
  std::vector<std::tuple<int64_t, int64_t, int64_t, std::string>> files;
  for (const FolderEntry& entry : ListFolder(folder)) {
    const std::string path = JoinPath(folder, entry.name);
    struct stat file = {};
    if (stat(path.c_str(), &file) != 0) continue;
    files.emplace_back(file.st_mtim.tv_sec, file.st_mtim.tv_nsec, file.st_size, path);
  }
  std::ranges::sort(files, std::greater());
  auto total = static_cast<int64_t>(bytes);
  size_t count = 1;
  for (const auto& [seconds, nanoseconds, size, path] : files) {
    total += size;
    if (++count > kFolderAnswers || total > kFolderBytes) FileSystem().RemoveFile(path);
  }
}

// Changes with each write to the catalog, since SQLite counts its commits in the file's header.
std::string CatalogStamp(const LakePaths& lake) {
  constexpr int64_t kCounterOffset = 24;
  const File catalog = File::Open(lake.Catalog(), O_RDONLY);
  const std::string counter = catalog.ReadExactly(kCounterOffset, sizeof(uint32_t));
  struct stat file = {};
  if (fstat(catalog.descriptor(), &file) != 0) return "";
  return WideHash(counter + Identity(file)).ToHex();
}

std::string LakeIdentity(const Catalog& catalog, int64_t erase_count) {
  return fmt::format("{} {}", catalog.Uuid(), erase_count);
}

}  // namespace

CachedAnswer::CachedAnswer(const LakePaths& lake, std::string_view request) {
  try {
    const std::string stamp = CatalogStamp(lake);
    const std::string key =
        WideHash(fmt::format("{} {} {}", ProgramIdentity(), QuoteText(lake.root()), request))
            .ToHex();
    path_ = fmt::format("{}/{}/{}", CacheRoot(), key[0], key);
    stamp_ = stamp;
    Read();
  } catch (const Error&) {
    inputs_.clear();
  }
}

// A file holds a checksum; the stamp, the inputs and an empty text, each ended by a NUL; and the
// answer.
void CachedAnswer::Read() {
  const std::optional<File> file = File::OpenIfPresent(path_, O_RDONLY);
  if (!file) return;
  const std::string bytes = file->ReadExactly(0, static_cast<size_t>(file->Size()));
  std::string_view rest = bytes;
  rest.remove_prefix(std::min(kChecksumLength, rest.size()));
  if (!bytes.starts_with(WideHash(rest).ToHex())) return;
  fresh_ = TakeField(rest) == stamp_ && !stamp_.empty();
  for (std::string_view input = TakeField(rest); !input.empty(); input = TakeField(rest)) {
    inputs_.emplace_back(input);
  }
  answer_ = rest;
  futimens(file->descriptor(), nullptr);
}

bool CachedAnswer::Revalidate(const Catalog& catalog, int64_t snapshot) const {
  const int64_t erase_count = catalog.EraseCount();
  if (inputs_.empty() || inputs_[0] != LakeIdentity(catalog, erase_count)) return false;
  std::vector<TableVersion> tables;
  for (size_t i = 1; i + 1 < inputs_.size(); i += 2) {
    std::optional<TableVersion> table = catalog.FindTable(inputs_[i], snapshot);
    if (!table || catalog.VersionTag(*table) != inputs_[i + 1]) return false;
    tables.push_back(std::move(*table));
  }
  Store(catalog, erase_count, tables, answer_);
  return true;
}

void CachedAnswer::Store(const Catalog& catalog, int64_t erase_count,
                         std::span<const TableVersion> tables, std::string_view answer) const try {
  if (stamp_.empty()) return;
  std::string body = stamp_ + '\0' + LakeIdentity(catalog, erase_count) + '\0';
  for (const TableVersion& table : tables) {
    const std::string tag = catalog.VersionTag(table);
    if (tag.empty()) return;
    body += table.name + '\0' + tag + '\0';
  }
  body += '\0';
  body += answer;
  FileSystem().MakeFolder(ParentPath(path_), 0700);
  MakeRoom(ParentPath(path_), kChecksumLength + body.size());
  Replace(path_, WideHash(body).ToHex() + body);
  // The purge that follows an erase may have come and gone while the query ran.
  if (catalog.EraseCount() != erase_count) FileSystem().RemoveFile(path_);
} catch (const Error&) {
  return;  // The answer has been given.
}

void PurgeErasedAnswers(const Catalog& catalog) try {
  const std::string count = std::to_string(catalog.EraseCount());
  if (count == "0") return;
  const std::string root = CacheRoot();
  const std::string mark = JoinPath(root, "purged-" + WideHash(catalog.Uuid()).ToHex());
  if (ReadFileIfPresent(mark) == count) return;
  for (const FolderEntry& entry : ListFolder(root)) {
    if (entry.is_folder) FileSystem().RemoveTree(JoinPath(root, entry.name));
  }
  Replace(mark, count);
} catch (const Error&) {
  // The next run tries again. No answer from before the erase is ever served.
}

}  // namespace tarn
