#pragma once

#include <memory>
#include <span>
#include <string>

#include "connectors/postgres/connection.h"

namespace tarn::postgres {

// A connection that is inside a transaction from its start to its end, so that a pooler leaves it
// on one server process. It keeps no state beyond a transaction. Whatever it has not committed is
// undone when it goes. For one thread at a time.
class Transaction {
 public:
  // Past `deadline`, as when a pool has no server process to spare, it throws kDropped.
  explicit Transaction(const Url& url, Connection::Deadline deadline = std::nullopt);

  // What the data broke is kData, with the server's detail.
  Result Query(const std::string& sql);
  void Run(std::span<const std::string> statements);

  // Commits, and begins again.
  void CommitAndGoOn();
  // The last call. No interrupt ends it, as its outcome would then be unknown.
  void Commit();

  // Takes ACCESS EXCLUSIVE locks. It waits in short spells, so that readers do not queue up behind
  // it for long, and throws kBusy after the session's lock_timeout, or else ten minutes.
  void LockExclusively(const std::string& tables);
  // One such spell.
  bool TryLockExclusively(const std::string& tables, int milliseconds);

  // `error`, which the connection has just thrown, in the terms of a load.
  Error Explain(const Error& error) const;
  Connection& connection() { return connection_; }

 private:
  Connection connection_;
};

}  // namespace tarn::postgres
