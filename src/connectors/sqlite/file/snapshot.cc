#include "connectors/sqlite/file/snapshot.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <utility>

#include "base/interrupt.h"
#include "base/percent.h"
#include "connectors/sqlite/file/wal.h"

namespace tarn::sqlite {
namespace {

std::string ResolveDatabasePath(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  struct stat status = {};
  if (realpath(path.c_str(), resolved.data()) == nullptr || stat(resolved.data(), &status) != 0) {
    throw SystemError("open", path, errno);
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error(ErrorKind::kSource,
                fmt::format("'{}' is {}, not a SQLite database", path,
                            S_ISDIR(status.st_mode) ? "a folder" : "a device or pipe"))
        .WithHint("give the path of the database file");
  }
  return resolved.data();
}

std::string FileUri(std::string_view path, std::string_view parameters) {
  return fmt::format("file:{}?{}", PercentEncode(path, "/"), parameters);
}

// About as long as hashing a file of this size takes.
std::chrono::microseconds WriterPatience(int64_t size) {
  constexpr int64_t kBytesPerMicrosecond = 6000;
  return std::chrono::microseconds(std::max<int64_t>(50'000, size / kBytesPerMicrosecond));
}

bool NeedsExtension(std::string_view reason) {
  constexpr std::array kStarts = {"no such module",    "no such collation", "no such function",
                                  "no such tokenizer", "unknown function",  "no query solution"};
  return std::ranges::any_of(kStarts, [&](const char* start) { return reason.starts_with(start); });
}

TextEncoding EncodingOf(const SqliteConnection& db) {
  SqliteStatement pragma = db.Prepare("PRAGMA encoding");
  pragma.Next();
  if (pragma.Text(0) == "UTF-8") return TextEncoding::kUtf8;
  return pragma.Text(0) == "UTF-16le" ? TextEncoding::kUtf16Little : TextEncoding::kUtf16Big;
}

}  // namespace

Snapshot::Snapshot(const std::string& path, Options options)
    : path_(ResolveDatabasePath(path)), file_(OpenSharedFile(path_)) {
  if (!file_) throw SystemError("open", path_, ENOENT);
  Parsed earlier = options.parsed != nullptr ? std::exchange(*options.parsed, {}) : Parsed();
  Lock();
  if (options.copy && !UsesWal()) {
    lock_.reset();
    copy_.emplace(options.threads);
    copy_->CatchUp(*file_);
    Lock();
  }
  if (earlier.db.use_count() > 1 || earlier.stamp != StampOfState("") || UsesWal()) earlier = {};
  try {
    UsesWal() ? OpenWithWal() : OpenWithJournal(std::move(earlier.db));
    encoding_ = EncodingOf(db());
  } catch (const SqliteError& error) {
    throw Explain(error);
  }
  // libsqlite opened the path for itself, by when it may have named another file.
  const std::shared_ptr<const File> named = copy_ ? file_ : OpenSharedFile(path_);
  replaced_ = !named || FileState::Of(*named).inode != state_.inode;
  if (options.parsed != nullptr) {
    *options.parsed =
        guard_ == Guard::kLock && stamp_ && !replaced_ ? Parsed{*stamp_, db_} : Parsed();
  }
  if (guard_ == Guard::kLock) lock_->YieldToWritersAfter(WriterPatience(state_.size));
}

Snapshot::~Snapshot() = default;

void Snapshot::Lock() {
  lock_.emplace(*file_);
  state_ = FileState::Of(*file_);
  settled_ = state_.Settled();
  header_ = FileHeader::Read(*file_);
  // libsqlite deletes the WAL of an empty file.
  if (header_.page_size == 0) return;
  wal_ = OpenSharedFile(path_ + "-wal");
  shm_ = OpenSharedFile(path_ + "-shm");
}

bool Snapshot::UsesWal() const { return header_.wal_mode || (wal_ && wal_->Size() > 0); }

// A journal that no writer owns means that the file holds half a transaction.
void Snapshot::CheckJournal() const {
  // One look is not enough: a writer may come and roll back between two tests of its lock.
  constexpr int kLooks = 20;
  for (int look = 0; look < kLooks; ++look) {
    if (header_.page_size == 0 || lock_->WriterActive()) return;
    const std::optional<File> journal = File::OpenIfPresent(path_ + "-journal", O_RDONLY);
    char first_byte = 0;
    if (journal) journal->ReadAt(0, {&first_byte, 1});
    if (first_byte == 0) return;
    SleepUnlessInterrupted(std::chrono::milliseconds(1));
  }
  throw Error(ErrorKind::kSource,
              fmt::format("'{}' holds part of a transaction whose writer crashed", path_))
      .WithHint(
          "tarn never writes to a source; SQLite rolls the transaction back when its own "
          "program, or the sqlite3 shell, next reads it");
}

void Snapshot::OpenWithJournal(std::shared_ptr<SqliteConnection> parsed) {
  CheckJournal();
  header_.CheckWhole(*file_);
  if (copy_) {
    copy_->CatchUp(*file_);
    if (ChangedUnderLock()) {
      throw Error(ErrorKind::kSource, fmt::format("'{}' changes although it is locked", path_))
          .WithHint("its writer does not share SQLite's locks; sync a copy that it has finished");
    }
    lock_.reset();
    SetPages(copy_->file(), {}, "");
    return;
  }
  db_ = std::move(parsed);
  if (!db_) Connect("immutable=1");  // The lock makes it so.
  SetPages(*file_, {}, "");
  guard_ = Guard::kLock;
}

void Snapshot::OpenWithWal() {
  copy_.reset();
  if (wal_ && shm_) {
    Connect("");
    std::optional<WalState> wal = BeginWalRead(*db_, *wal_, *shm_, header_.page_size);
    if (!wal) return;
    // Checkpoints went on until the transaction began.
    state_ = FileState::Of(*file_);
    settled_ = state_.Settled();
    if (wal->pages.offsets.empty()) FileHeader::Read(*file_).CheckWhole(*file_);
    SetPages(*file_, std::move(wal->pages), wal->tag);
    return;
  }

  // An ordinary connection would leave -wal and -shm files behind, which the database's own
  // program cannot write if it runs as another user.
  guard_ = Guard::kIdle;
  if (wal_ && wal_->Size() > 0) {
    Connect("vfs=unix-none");
    sqlite3_db_config(db_->handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    // This keeps the WAL's index in memory.
    db_->Execute("PRAGMA locking_mode = EXCLUSIVE; BEGIN; PRAGMA schema_version");
    return;
  }
  header_.CheckWhole(*file_);
  Connect("immutable=1");
  SetPages(*file_, {}, "");
}

void Snapshot::Connect(std::string_view parameters) {
  db_ = std::make_shared<SqliteConnection>(FileUri(path_, parameters),
                                           SQLITE_OPEN_READONLY | SQLITE_OPEN_URI,
                                           ErrorKind::kSource, kLockPatience.count());
}

void Snapshot::SetPages(const File& file, WalPages wal, std::string_view wal_tag) {
  SqliteStatement page_count = db().Prepare("PRAGMA page_count");
  page_count.Next();
  pages_.emplace(file, header_, static_cast<PageNumber>(page_count.Integer(0)), std::move(wal));
  if (settled_) stamp_ = StampOfState(wal_tag);
}

std::string Snapshot::StampOfState(std::string_view wal_tag) const {
  return fmt::format("{}:{} {} {} {} {} {}", state_.device, state_.inode, state_.size,
                     state_.modified_ns, state_.changed_ns, header_.change_counter, wal_tag);
}

Error Snapshot::Explain(const SqliteError& error) const {
  const int code = error.code() & 0xff;
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) return DamagedError(path_, error.reason());
  std::string hint = error.hint();
  if (code == SQLITE_ERROR) {
    hint = NeedsExtension(error.reason())
               ? "tarn has only what SQLite has built in; leave out the table or column that needs "
                 "more"
               : "SQLite itself refuses it; try the query or view in the sqlite3 shell";
  }
  return Error(ErrorKind::kSource, fmt::format("'{}': {}", path_, error.reason())).WithHint(hint);
}

// As by cp, or by a writer with other locks. One that shares these may only add pages at the end.
bool Snapshot::ChangedUnderLock() const {
  const FileState now = FileState::Of(*file_);
  return (now.modified_ns != state_.modified_ns || now.size != state_.size) &&
         !lock_->WriterActive();
}

bool Snapshot::Lost() const {
  if (replaced_ || guard_ == Guard::kCertain) return replaced_;
  if (guard_ == Guard::kLock) return lock_->yielded() || ChangedUnderLock();
  // Only a program that has made the -shm file can write, and the lock keeps that file in place.
  // Its commits go to the WAL, and do no harm until a checkpoint changes the main file.
  if (!PathExists(path_ + "-shm") || !PathExists(path_ + "-wal")) return ChangedUnderLock();
  return !pages_ || !settled_ || FileState::Of(*file_) != state_;
}

}  // namespace tarn::sqlite
