#include "connectors/sqlite/file/shared_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"

namespace tarn::sqlite {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;

int64_t Nanoseconds(const timespec& time) { return (time.tv_sec * kNanosPerSecond) + time.tv_nsec; }

struct OpenInodes {
  struct Descriptors {
    std::list<File> files;
    int users = 0;
  };

  std::mutex mutex;
  std::map<std::pair<uint64_t, uint64_t>, Descriptors> by_inode;
};

}  // namespace

FileState FileState::Of(const File& file) {
  struct stat status = {};
  if (fstat(file.descriptor(), &status) != 0) throw SystemError("inspect", file.path(), errno);
  return {.device = status.st_dev,
          .inode = status.st_ino,
          .size = status.st_size,
          .modified_ns = Nanoseconds(status.st_mtim),
          .changed_ns = Nanoseconds(status.st_ctim)};
}

bool FileState::Settled() const {
  // The kernel's file clock ticks every few milliseconds; FAT keeps only every other second.
  const bool coarse = modified_ns % kNanosPerSecond == 0;
  const int64_t tick = coarse ? 3 * kNanosPerSecond : kNanosPerSecond / 10;
  return std::max(modified_ns, changed_ns) + tick < Now() * 1000;
}

std::shared_ptr<const File> OpenSharedFile(const std::string& path) {
  static OpenInodes inodes;
  // Opening a named pipe must not wait for a writer.
  std::optional<File> file = File::OpenIfPresent(path, O_RDONLY | O_NONBLOCK);
  if (!file) return nullptr;
  const FileState state = FileState::Of(*file);

  std::unique_lock lock(inodes.mutex);
  const auto entry = inodes.by_inode.try_emplace({state.device, state.inode}).first;
  const File& kept = entry->second.files.emplace_back(std::move(*file));
  ++entry->second.users;
  lock.unlock();
  return {&kept, [entry](const File* /*file*/) {
            const std::scoped_lock release_lock(inodes.mutex);
            if (--entry->second.users == 0) inodes.by_inode.erase(entry);
          }};
}

}  // namespace tarn::sqlite
