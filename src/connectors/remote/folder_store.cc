#include "connectors/remote/folder_store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/file_system.h"
#include "base/interrupt.h"
#include "lake/durability.h"

namespace tarn {
namespace {

constexpr int kStreams = 8;

void ReadPieces(const File& file, const Store::Sink& sink) {
  std::string buffer(std::min<int64_t>(file.Size() + 1, 1 << 20), '\0');
  for (int64_t offset = 0;;) {
    ThrowIfInterrupted();
    const size_t size = file.ReadAt(offset, buffer);
    if (size > 0) sink(offset, std::string_view(buffer).substr(0, size));
    if (size < buffer.size()) return;
    offset += static_cast<int64_t>(size);
  }
}

class FolderStore : public Store {
 public:
  explicit FolderStore(std::string root) : root_(std::move(root)) {}

  int streams() const override { return kStreams; }
  bool writes_whole() const override { return false; }

  std::vector<std::string> List(const std::string& folder) override {
    std::vector<std::string> names;
    for (FolderEntry& entry : ListFolder(PathOf(folder))) names.push_back(std::move(entry.name));
    return names;
  }

  std::optional<Sizes> SizesBelow(const std::string& folder) override {
    Sizes sizes;
    AddSizes(folder, "", sizes);
    return sizes;
  }

  std::optional<int64_t> Size(const std::string& path) override {
    struct stat status = {};
    if (stat(PathOf(path).c_str(), &status) == 0) return status.st_size;
    if (errno == ENOENT) return std::nullopt;
    throw SystemError("look at", PathOf(path), errno);
  }

  bool Read(const std::string& path, const Sink& sink) override {
    const std::optional<File> file = File::OpenIfPresent(PathOf(path), O_RDONLY);
    if (file) ReadPieces(*file, sink);
    return file.has_value();
  }

  void Write(const std::string& path, std::string_view bytes) override {
    Create(PathOf(path), [&](const File& file) { file.WriteAt(0, bytes); });
    Changed(path);
  }

  void Upload(const std::string& path, const std::string& local_path,
              const OnSent& on_sent) override {
    // After a power cut a file may have its size and not its bytes, unless it got its name last.
    const std::string draft = PathOf(path) + ".draft";
    file_system_.RemoveFile(draft);  // It may be another user's.
    Create(draft, [&](const File& file) {
      ReadPieces(File::Open(local_path, O_RDONLY), [&](int64_t offset, std::string_view bytes) {
        file.WriteAt(offset, bytes);
        on_sent(offset + std::ssize(bytes));
      });
    });
    file_system_.Rename(draft, PathOf(path));
    Changed(path);
  }

  Renamed Rename(const std::string& from, const std::string& to) override {
    if (!Size(from)) return Renamed::kMissing;
    const auto move = [&] {
      file_system_.MakeFolders(ParentPath(PathOf(to)));
      file_system_.Rename(PathOf(from), PathOf(to));
    };
    try {
      move();
    } catch (const Error&) {
      move();  // Another host may just have removed a folder that it had left empty.
    }
    Changed(to);
    return Renamed::kDone;
  }

  void Remove(const std::string& path) override {
    file_system_.RemoveFile(PathOf(path));
    Changed(path);
  }

  void RemoveFolder(const std::string& folder) override {
    file_system_.RemoveFolder(PathOf(folder));
  }

  void Flush() override {
    const std::scoped_lock lock(mutex_);
    std::erase_if(unsynced_, [](const std::string& folder) { return !PathExists(folder); });
    file_system_.SyncFolders({unsynced_.begin(), unsynced_.end()});
    if (!unsynced_.empty() && !std::exchange(root_synced_, true)) file_system_.SyncParents(root_);
    unsynced_.clear();
  }

 private:
  std::string PathOf(const std::string& path) const { return JoinPath(root_, path); }

  void AddSizes(const std::string& top, const std::string& folder, Sizes& sizes) {
    for (const FolderEntry& entry : ListFolder(PathOf(JoinPath(top, folder)))) {
      const std::string path = JoinPath(folder, entry.name);
      if (entry.is_folder) {
        AddSizes(top, path, sizes);
      } else if (const std::optional<int64_t> size = Size(JoinPath(top, path))) {
        sizes[path] = *size;
      }
    }
  }

  void Create(const std::string& whole_path, const std::function<void(const File&)>& fill) {
    file_system_.MakeFolders(ParentPath(whole_path));
    const File file = File::Open(whole_path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    fill(file);
    if (fsync(file.descriptor()) != 0) throw SystemError("write", whole_path, errno);
  }

  void Changed(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    AddWithParents(unsynced_, ParentPath(PathOf(path)), root_);
  }

  std::string root_;
  FileSystem file_system_;
  std::mutex mutex_;
  std::set<std::string> unsynced_;
  bool root_synced_ = false;
};

}  // namespace

std::unique_ptr<Store> OpenFolderStore(const std::string& root) {
  return std::make_unique<FolderStore>(root);
}

}  // namespace tarn
