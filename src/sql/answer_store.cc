#include "sql/answer_store.h"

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

std::string CacheRoot() { return PrivateFolder("answers"); }

std::string PathOf(const std::string& key) {
  return fmt::format("{}/{}/{}", CacheRoot(), key[0], key);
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

class DiskStore : public AnswerStore {
 public:
  std::string Load(const std::string& key) override {
    const std::optional<File> file = File::OpenIfPresent(PathOf(key), O_RDONLY);
    if (!file) return "";
    futimens(file->descriptor(), nullptr);
    return file->ReadExactly(0, static_cast<size_t>(file->Size()));
  }

  void Save(const std::string& key, std::string record) override {
    const std::string path = PathOf(key);
    FileSystem().MakeFolder(ParentPath(path), 0700);
    MakeRoom(ParentPath(path), record.size());
    Replace(path, record);
  }

  void Remove(const std::string& key) override { FileSystem().RemoveFile(PathOf(key)); }

  void PurgeErased(const Catalog& catalog) override try {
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
};

}  // namespace

AnswerStore& UserAnswerStore() {
  static DiskStore store;
  return store;
}

}  // namespace tarn
