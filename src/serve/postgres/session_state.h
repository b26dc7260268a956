#pragma once

#include <optional>

#include "catalog/catalog.h"
#include "serve/postgres/command.h"
#include "serve/postgres/settings.h"

namespace tarn::pgwire {

// One connection's settings and transaction. Calls throw a Rejection or Error. Not thread-safe.
class SessionState {
 public:
  explicit SessionState(const StartupSettings& startup) : settings_(startup) {}

  const Settings& settings() const { return settings_; }
  // As ReadyForQuery has it: 'I' outside a transaction, 'T' in one, and 'E' once that has failed.
  char status() const { return status_; }
  bool HoldsSnapshot() const { return pin_.has_value(); }

  // Throws if the transaction has failed, and `command` does not end or mend it.
  void Admit(const Command& command) const;
  // Carries out a command for settings or the transaction, and returns its tag.
  std::string Apply(const Command& command);
  void NoteFailure();

  // The snapshot that a query must read, or nullopt for the latest. Above READ COMMITTED, the first
  // query of a transaction decides it.
  std::optional<int64_t> Snapshot(const LakePaths& lake);

 private:
  void Set(const Command& command);
  void End(bool commit);

  Settings settings_;
  char status_ = 'I';
  // In a transaction, the settings that each way to end it leaves.
  std::optional<Settings> after_rollback_;
  std::optional<Settings> after_commit_;
  std::optional<SnapshotPin> pin_;
};

}  // namespace tarn::pgwire
