#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "base/file.h"

namespace tarn::sqlite {

// How long tarn waits for a database that another program has locked.
inline constexpr std::chrono::milliseconds kLockPatience(10'000);

// SQLite's SHARED lock on a database file, taken by the protocol that libsqlite follows. With a
// rollback journal it freezes the file and makes commits wait. In WAL mode it holds up no writer,
// and keeps the journal mode as it is and the -wal and -shm files in place.
//
// tarn takes it itself, and not through libsqlite, so that it can look at those files before
// libsqlite would create them, and can let go from another thread.
class ReadLock {
 public:
  // Throws kSource if the file stays locked for kLockPatience. `database` must outlive it.
  explicit ReadLock(const File& database);
  ReadLock(const ReadLock&) = delete;
  ReadLock& operator=(const ReadLock&) = delete;
  ~ReadLock();

  // Whether another connection is in a write transaction on a rollback journal.
  bool WriterActive() const;

  // From now on, the lock is given up once a writer has waited for `patience`.
  void YieldToWritersAfter(std::chrono::microseconds patience);

  // Bytes read before a call that returns false were read under the lock. Any thread may call.
  bool yielded() const { return yielded_; }

 private:
  bool TryLock() const;
  void Unlock() const;
  void Watch(const std::stop_token& stop, std::chrono::microseconds patience);

  const File* database_;
  std::atomic<bool> yielded_ = false;
  std::jthread watcher_;
};

}  // namespace tarn::sqlite
