#include "sql/result_cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/file_system.h"
#include "base/hash.h"

namespace tarn {
namespace {

// The cache has a folder for each first digit of a key, and each is bounded on its own, so that
// storing an answer looks at few files. In all: 256 MiB and 2,048 answers.
constexpr int64_t kFolderBytes = int64_t{16} << 20;
constexpr size_t kFolderAnswers = 128;
constexpr size_t kChecksumLength = 32;

std::string CacheRoot() { return PrivateFolder("answers"); }

// Another build may answer or print differently.
std::string ProgramIdentity() {
  struct stat program = {};
  stat("/proc/self/exe", &program);
  return fmt::format("{} {}.{}", program.st_size, program.st_mtim.tv_sec, program.st_mtim.tv_nsec);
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

}  // namespace

CachedAnswer::CachedAnswer(const Catalog& catalog, std::string_view request)
    : catalog_(&catalog), erase_count_(catalog.EraseCount()) {
  if (erase_count_ > 0) PurgeErasedAnswers(catalog);
  const std::string key =
      WideHash(fmt::format("{} {} {}", ProgramIdentity(), erase_count_, request)).ToHex();
  folder_ = JoinPath(CacheRoot(), key.substr(0, 1));
  name_ = fmt::format("{}-{}", WideHash(catalog.Uuid()).ToHex(), key);
}

// A file holds a checksum, then each table's name and tag, an empty tag, and the answer.
std::optional<std::string> CachedAnswer::Load(int64_t snapshot) const try {
  const std::optional<File> file = File::OpenIfPresent(JoinPath(folder_, name_), O_RDONLY);
  if (!file) return std::nullopt;
  const std::string bytes = file->ReadExactly(0, static_cast<size_t>(file->Size()));
  std::string_view rest = bytes;
  rest.remove_prefix(std::min(kChecksumLength, rest.size()));
  if (!bytes.starts_with(WideHash(rest).ToHex())) return std::nullopt;
  for (std::string_view tag = TakeField(rest); !tag.empty(); tag = TakeField(rest)) {
    const std::optional<TableVersion> table = catalog_->FindTable(TakeField(rest), snapshot);
    if (!table || catalog_->VersionTag(*table) != tag) return std::nullopt;
  }
  futimens(file->descriptor(), nullptr);
  return std::string(rest);
} catch (const Error&) {
  return std::nullopt;
}

void CachedAnswer::Store(std::span<const TableVersion> tables, std::string_view answer) const try {
  std::string body;
  for (const TableVersion& table : tables) {
    const std::string tag = catalog_->VersionTag(table);
    if (tag.empty()) return;
    body += tag + '\0' + table.name + '\0';
  }
  body += '\0';
  body += answer;
  FileSystem().MakeFolder(folder_, 0700);
  MakeRoom(folder_, kChecksumLength + body.size());
  const std::string path = JoinPath(folder_, name_);
  Replace(path, WideHash(body).ToHex() + body);
  // The purge that follows an erase may have come and gone while the query ran.
  if (catalog_->EraseCount() != erase_count_) FileSystem().RemoveFile(path);
} catch (const Error&) {
  // The answer has been given.
}

void PurgeErasedAnswers(const Catalog& catalog) try {
  const std::string count = std::to_string(catalog.EraseCount());
  if (count == "0") return;
  const std::string root = CacheRoot();
  const std::string lake = WideHash(catalog.Uuid()).ToHex();
  const std::string mark = JoinPath(root, "purged-" + lake);
  if (ReadFileIfPresent(mark) == count) return;
  for (const FolderEntry& folder : ListFolder(root)) {
    if (!folder.is_folder) continue;
    const std::string path = JoinPath(root, folder.name);
    for (const FolderEntry& file : ListFolder(path)) {
      if (file.name.starts_with(lake)) FileSystem().RemoveFile(JoinPath(path, file.name));
    }
  }
  Replace(mark, count);
} catch (const Error&) {
  // The next run tries again. No answer from before the erase is ever served.
}

}  // namespace tarn
