#include "connectors/sqlite/file/read_lock.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>
#include <condition_variable>
#include <mutex>
#include <system_error>

#include "base/error.h"
#include "base/interrupt.h"

namespace tarn::sqlite {
namespace {

using Clock = std::chrono::steady_clock;

struct LockBytes {
  int64_t start;
  int64_t count;
};

// A writer holds `kReserved` throughout, and `kPending` while it waits for the readers to leave.
constexpr LockBytes kPending{.start = 0x4000'0000, .count = 1};
constexpr LockBytes kReserved{.start = kPending.start + 1, .count = 1};
constexpr LockBytes kShared{.start = kPending.start + 2, .count = 510};

struct flock Request(int16_t type, LockBytes bytes) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = bytes.start, .l_len = bytes.count};
}

bool SetLock(const File& file, int16_t type, LockBytes bytes) {
  struct flock request = Request(type, bytes);
  return fcntl(file.descriptor(), F_OFD_SETLK, &request) == 0;
}

bool WriteLocked(const File& file, LockBytes bytes) {
  struct flock request = Request(F_RDLCK, bytes);
  return fcntl(file.descriptor(), F_OFD_GETLK, &request) == 0 && request.l_type != F_UNLCK;
}

}  // namespace

ReadLock::ReadLock(const File& database) : database_(&database) {
  const Clock::time_point deadline = Clock::now() + kLockPatience;
  while (!TryLock()) {
    ThrowIfInterrupted();
    if (Clock::now() > deadline) {
      throw Error(ErrorKind::kSource, fmt::format("'{}' is locked", database.path()))
          .WithHint("another program holds an exclusive lock; run the command again after it");
    }
    // The gaps between a busy writer's commits are short.
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

ReadLock::~ReadLock() {
  watcher_ = {};
  Unlock();
}

bool ReadLock::TryLock() const {
  const bool locked =
      SetLock(*database_, F_RDLCK, kPending) && SetLock(*database_, F_RDLCK, kShared);
  const int error_number = errno;
  SetLock(*database_, F_UNLCK, kPending);
  if (locked || error_number == EAGAIN || error_number == EACCES) return locked;
  throw SystemError("lock", database_->path(), error_number);
}

void ReadLock::Unlock() const { SetLock(*database_, F_UNLCK, kShared); }

bool ReadLock::WriterActive() const { return WriteLocked(*database_, kReserved); }

void ReadLock::YieldToWritersAfter(std::chrono::microseconds patience) {
  try {
    watcher_ =
        std::jthread([this, patience](const std::stop_token& stop) { Watch(stop, patience); });
  } catch (const std::system_error&) {
    // Shared hosts cap threads. A lock that nothing watches could hold a writer up for long.
    yielded_ = true;
    Unlock();
  }
}

void ReadLock::Watch(const std::stop_token& stop, std::chrono::microseconds patience) {
  const auto sleep = [&stop](std::chrono::microseconds length) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, length, [] { return false; });
    return !stop.stop_requested();
  };
  while (!WriteLocked(*database_, kPending)) {
    if (!sleep(std::chrono::milliseconds(5))) return;
  }
  if (!sleep(patience)) return;
  yielded_ = true;
  Unlock();
}

}  // namespace tarn::sqlite
