#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/sqlite.h"
#include "connectors/sqlite/file/page_file.h"
#include "connectors/sqlite/file/private_copy.h"
#include "connectors/sqlite/file/read_lock.h"
#include "connectors/sqlite/file/shared_file.h"

namespace tarn::sqlite {

// One committed state of a database that others may be writing, both as pages and through
// libsqlite. It creates no file beside the database. docs/sqlite.md explains the locks.
class Snapshot {
 public:
  // A connection that holds no lock, and the state that it knows. Parsing a schema of many tables
  // for each of them would take time in their square.
  struct Parsed {
    std::string stamp;
    std::shared_ptr<SqliteConnection> db;
  };

  struct Options {
    // With a rollback journal, copy the database at once, so that the state cannot be lost.
    bool copy = false;
    int threads = 1;
    Parsed* parsed = nullptr;  // Used if the file is as it was, and else replaced.
  };

  // Throws kSource if `path` is missing, locked or not a sound database.
  Snapshot(const std::string& path, Options options);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

  const std::string& path() const { return path_; }
  const SqliteConnection& db() const { return copy_ ? copy_->db() : *db_; }
  // Null where only libsqlite can read this state.
  const PageFile* pages() const { return pages_ ? &*pages_ : nullptr; }
  TextEncoding encoding() const { return encoding_; }
  // Equal for two snapshots only if their contents are.
  const std::optional<std::string>& stamp() const { return stamp_; }

  // Whether writers wait while it lives.
  bool HoldsUpWriters() const { return guard_ == Guard::kLock; }

  // Whether the state has been given up, for good. What was read before a call that returns false
  // is sound; after that, reads give arbitrary bytes or errors. Any thread may call.
  bool Lost() const;

  // An error of db() in a user's terms, with the database's own path.
  Error Explain(const SqliteError& error) const;

 private:
  // What keeps the state in place.
  enum class Guard : uint8_t {
    kCertain,  // A WAL read transaction, or a private copy.
    kLock,     // The lock on a file with a rollback journal, until a writer has waited.
    kIdle,     // Nothing: no program has this WAL database open. One that comes may checkpoint.
  };

  void Lock();
  bool UsesWal() const;
  void CheckJournal() const;
  bool ChangedUnderLock() const;
  void OpenWithJournal(std::shared_ptr<SqliteConnection> parsed);
  void OpenWithWal();
  void Connect(std::string_view parameters);
  std::string StampOfState(std::string_view wal_tag) const;
  void SetPages(const File& file, WalPages wal, std::string_view wal_tag);

  std::string path_;  // With links resolved, as the names of the files beside it are.
  // These outlive the connection, which loses its locks when one is closed.
  std::shared_ptr<const File> file_;
  std::shared_ptr<const File> wal_;
  std::shared_ptr<const File> shm_;
  std::optional<ReadLock> lock_;
  std::shared_ptr<SqliteConnection> db_;
  std::optional<PrivateCopy> copy_;

  Guard guard_ = Guard::kCertain;
  bool replaced_ = false;
  FileHeader header_;
  FileState state_;  // Of the main file, when the state was taken.
  bool settled_ = false;
  TextEncoding encoding_ = TextEncoding::kUtf8;
  std::optional<PageFile> pages_;
  std::optional<std::string> stamp_;
};

}  // namespace tarn::sqlite
