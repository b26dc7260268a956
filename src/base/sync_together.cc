#include "base/sync_together.h"

#include <linux/aio_abi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <mutex>
#include <vector>

#include "base/error.h"

// Each fsync ends by waiting for the disk to empty its cache, and those that wait at the same time
// share one such flush. The kernel's asynchronous calls get that without threads.
namespace tarn {
namespace {

constexpr size_t kAtOnce = 48;
// A process that has made a context takes some 30 ms longer to end.
constexpr size_t kWorthAContext = 64;

void CheckSynced(const File& file, int error_number) {
  // Some file systems cannot sync a folder.
  if (error_number != 0 && error_number != EINVAL)
    throw SystemError("save", file.path(), error_number);
}

// Returns how many of the files, from the first on, the kernel took and synced.
size_t SyncAtOnce(const std::vector<File>& files) {
  static std::mutex mutex;
  static aio_context_t context = 0;
  const std::scoped_lock lock(mutex);
  if (context == 0 && syscall(SYS_io_setup, kAtOnce, &context) != 0) return 0;

  std::array<iocb, kAtOnce> requests = {};
  std::array<iocb*, kAtOnce> pointers = {};
  for (size_t i = 0; i < files.size(); ++i) {
    requests[i].aio_data = i;
    requests[i].aio_lio_opcode = IOCB_CMD_FSYNC;
    requests[i].aio_fildes = files[i].descriptor();
    pointers[i] = &requests[i];
  }
  const int64_t taken =
      std::max<int64_t>(syscall(SYS_io_submit, context, files.size(), pointers.data()), 0);
  std::array<io_event, kAtOnce> events = {};
  for (int64_t done = 0; done < taken;) {
    const int64_t got =
        syscall(SYS_io_getevents, context, taken - done, taken - done, &events[done], nullptr);
    if (got < 0 && errno != EINTR) {
      context = 0;  // Its late events must not pass for those of another call.
      throw SystemError("save", files[0].path(), errno);
    }
    done += std::max<int64_t>(got, 0);
  }
  for (int64_t i = 0; i < taken; ++i)
    CheckSynced(files[events[i].data], static_cast<int>(-events[i].res));
  return taken;
}

}  // namespace

void SyncTogether(size_t count, const std::function<File(size_t)>& open) {
  for (size_t first = 0; first < count; first += kAtOnce) {
    std::vector<File> files;
    for (size_t i = first; i < std::min(first + kAtOnce, count); ++i) files.push_back(open(i));
    for (size_t i = count >= kWorthAContext ? SyncAtOnce(files) : 0; i < files.size(); ++i) {
      CheckSynced(files[i], fsync(files[i].descriptor()) == 0 ? 0 : errno);
    }
  }
}

}  // namespace tarn
