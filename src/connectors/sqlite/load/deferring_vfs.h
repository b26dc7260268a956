#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace tarn::sqlite {

// Lets others read a database with a rollback journal during a transaction of any size.
//
// libsqlite locks readers out as soon as a transaction outgrows its cache. Through this VFS the
// transaction keeps only its RESERVED lock: new pages go past the end of the file, where readers do
// not look, and changed pages wait in a file of their own. The commit takes the exclusive lock and
// copies them in. The journal is libsqlite's, so recovery from a crash is the usual one.
//
// It serves one connection to `path` and one transaction, and must outlive the connection.
class DeferringVfs {
 public:
  // Changed pages wait in `folder`. A commit waits up to `patience_ms` for readers to finish.
  DeferringVfs(const std::string& path, const std::string& folder, int patience_ms);
  DeferringVfs(const DeferringVfs&) = delete;
  DeferringVfs& operator=(const DeferringVfs&) = delete;
  ~DeferringVfs();

  const char* name() const;

  // Until this call everything passes through.
  // REQUIRES: BEGIN IMMEDIATE has run, not in WAL mode, and `synchronous` is not off.
  void Defer(int64_t page_size);
  // Call it just before COMMIT. Without it the waiting pages are dropped, as a rollback wants.
  void PrepareCommit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tarn::sqlite
