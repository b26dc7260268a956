#include "connectors/sqlite/load/deferring_vfs.h"

#include <fcntl.h>
#include <sqlite3.h>

#include <algorithm>
#include <cerrno>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/interrupt.h"

namespace tarn::sqlite {
namespace {

constexpr int64_t kRunBytes = 256 << 10;

// Joins writes that follow one another into one call.
class RunWriter {
 public:
  RunWriter(File file, bool durable) : file_(std::move(file)), durable_(durable) {}

  void Write(int64_t offset, std::string_view bytes) {
    if (offset != start_ + std::ssize(run_) || std::ssize(run_) >= kRunBytes) {
      Flush();
      start_ = offset;
    }
    run_ += bytes;
  }

  const File& Flush() {
    if (run_.empty()) return file_;
    try {
      file_.WriteAt(start_, run_);
    } catch (const Error&) {
      run_.clear();
      throw;
    }
    // So that the commit finds little left to wait for.
    constexpr int64_t kWritebackBytes = 8 << 20;
    unstarted_ += std::ssize(run_);
    if (durable_ && unstarted_ >= kWritebackBytes) {
      sync_file_range(file_.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
      unstarted_ = 0;
    }
    run_.clear();
    return file_;
  }

 private:
  File file_;
  bool durable_;
  std::string run_;
  int64_t start_ = 0;
  int64_t unstarted_ = 0;
};

}  // namespace

// libsqlite's own VFS and file methods, with a few replaced.
struct DeferringVfs::State : sqlite3_vfs, sqlite3_io_methods {
  State(const std::string& path, const std::string& folder, int patience)
      : sqlite3_vfs(*sqlite3_vfs_find(nullptr)),
        sqlite3_io_methods(),
        database(File::Open(path, O_RDWR | O_CREAT), /*durable=*/true),
        waiting(File::Temporary(folder), /*durable=*/false),
        patience_ms(patience) {}

  static State& Of(sqlite3_file* file) {
    return *static_cast<State*>(const_cast<sqlite3_io_methods*>(file->pMethods));
  }

  template <typename Work>
  static int Guarded(Work work) noexcept {
    try {
      return work();
    } catch (const std::exception&) {
      return errno == ENOSPC || errno == EDQUOT ? SQLITE_FULL : SQLITE_IOERR_WRITE;
    }
  }

  static int Open(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* out) {
    auto& state = *static_cast<State*>(vfs);
    const int code = state.usual_vfs->xOpen(state.usual_vfs, path, file, flags, out);
    if (code != SQLITE_OK || (flags & SQLITE_OPEN_MAIN_DB) == 0) return code;
    state.usual = file->pMethods;
    static_cast<sqlite3_io_methods&>(state) = *state.usual;
    file->pMethods = &state;
    return code;
  }

  static int Lock(sqlite3_file* file, int level) {
    const State& state = Of(file);
    return state.Shared() && level > SQLITE_LOCK_RESERVED ? SQLITE_OK
                                                          : state.usual->xLock(file, level);
  }

  static int Write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
    return Guarded([&, &state = Of(file)] {
      const bool waits = offset < state.visible_bytes;
      if (waits) state.changed[offset / state.page_size] = true;
      (waits ? state.waiting : state.database)
          .Write(offset, {static_cast<const char*>(bytes), static_cast<size_t>(size)});
      return SQLITE_OK;
    });
  }

  static int Read(sqlite3_file* file, void* bytes, int size, sqlite3_int64 offset) {
    return Guarded([&, &state = Of(file)] {
      if (offset >= state.visible_bytes) {
        state.database.Flush();
      } else if (state.changed[offset / state.page_size]) {
        state.waiting.Flush().ReadExactly(offset,
                                          {static_cast<char*>(bytes), static_cast<size_t>(size)});
        return SQLITE_OK;
      }
      return state.usual->xRead(file, bytes, size, offset);
    });
  }

  template <auto kMethod, typename Argument>
  static int AfterFlush(sqlite3_file* file, Argument argument) {
    return Guarded([&, &state = Of(file)] {
      state.database.Flush();
      return (state.usual->*kMethod)(file, argument);
    });
  }

  // A commit and a rollback both end with this, once the journal is durable.
  static int Sync(sqlite3_file* file, int flags) {
    return Guarded([&, &state = Of(file)] {
      state.database.Flush();
      const int code = state.usual->xSync(file, flags);
      if (!std::exchange(state.committing, false) || !state.Shared() || code != SQLITE_OK)
        return code;
      if (const int locked = state.LockOutReaders(file); locked != SQLITE_OK) return locked;
      state.CopyChangedPages();
      return state.usual->xSync(file, flags);
    });
  }

  bool Shared() const { return visible_bytes > 0; }

  // A failed try leaves the PENDING lock, which keeps new readers from starving this one.
  int LockOutReaders(sqlite3_file* file) const {
    for (int waited = 0;; ++waited) {
      const int code = usual->xLock(file, SQLITE_LOCK_EXCLUSIVE);
      if (code != SQLITE_BUSY || waited >= patience_ms ||
          !SleepUnlessInterrupted(std::chrono::milliseconds(1)))
        return code;
    }
  }

  void CopyChangedPages() {
    const File& source = waiting.Flush();
    // From here on a rollback has to write the database itself.
    visible_bytes = 0;
    std::string run;
    for (int64_t page = 0; page < std::ssize(changed);) {
      int64_t end = page;
      while (end < std::ssize(changed) && changed[end] && (end - page) * page_size < kRunBytes)
        ++end;
      run.resize((end - page) * page_size);
      source.ReadExactly(page * page_size, run);
      if (end > page) database.Write(page * page_size, run);
      page = std::max(end, page + 1);
    }
    database.Flush();
  }

  std::string name = "tarn-" + UniqueName();
  sqlite3_vfs* usual_vfs = sqlite3_vfs_find(nullptr);
  const sqlite3_io_methods* usual = nullptr;
  RunWriter database;
  RunWriter waiting;          // Each changed page is at its own offset.
  std::vector<bool> changed;  // By page.
  int64_t visible_bytes = 0;  // What readers may be reading; 0 once they are locked out.
  int64_t page_size = 0;
  int patience_ms;
  bool committing = false;
};

DeferringVfs::DeferringVfs(const std::string& path, const std::string& folder, int patience_ms)
    : state_(std::make_unique<State>(path, folder, patience_ms)) {
  state_->zName = state_->name.c_str();
  state_->xOpen = State::Open;
  sqlite3_vfs_register(state_.get(), 0);
}

DeferringVfs::~DeferringVfs() { sqlite3_vfs_unregister(state_.get()); }

const char* DeferringVfs::name() const { return state_->zName; }

void DeferringVfs::Defer(int64_t page_size) {
  State& state = *state_;
  state.page_size = page_size;
  state.visible_bytes = state.database.Flush().Size();
  state.changed.resize((state.visible_bytes + page_size - 1) / page_size);
  state.xLock = State::Lock;
  state.xWrite = State::Write;
  state.xRead = State::Read;
  state.xSync = State::Sync;
  state.xTruncate = State::AfterFlush<&sqlite3_io_methods::xTruncate>;
  state.xFileSize = State::AfterFlush<&sqlite3_io_methods::xFileSize>;
}

void DeferringVfs::PrepareCommit() {
  state_->database.Flush();
  state_->waiting.Flush();
  state_->committing = true;
}

}  // namespace tarn::sqlite
