#include "serve/postgres/session_state.h"

#include "serve/postgres/wire.h"

namespace tarn::pgwire {
namespace {

using Kind = Command::Kind;

constexpr std::string_view kIsolation = "transaction_isolation";
constexpr std::string_view kDefaultIsolation = "default_transaction_isolation";

}  // namespace

void SessionState::Admit(const Command& command) const {
  if (status_ != 'E' || command.kind == Kind::kEmpty || command.kind == Kind::kCommit ||
      command.kind == Kind::kRollback || command.kind == Kind::kRollbackToSavepoint) {
    return;
  }
  throw Rejection(state::kFailedTransaction,
                  "current transaction is aborted, commands ignored until end of transaction block",
                  "send ROLLBACK");
}

std::string SessionState::Apply(const Command& command) {
  switch (command.kind) {
    case Kind::kSet:
    case Kind::kDiscardAll:
      Set(command);
      break;
    case Kind::kBegin:
      if (status_ != 'I') break;
      after_rollback_ = after_commit_ = settings_;
      status_ = 'T';
      if (command.value) settings_.Set(kIsolation, command.value);
      break;
    case Kind::kCommit:
    case Kind::kRollback: {
      const bool commit = command.kind == Kind::kCommit && status_ != 'E';
      if (status_ != 'I') End(commit);
      return commit ? "COMMIT" : "ROLLBACK";
    }
    case Kind::kSavepoint:
    case Kind::kRollbackToSavepoint:
      if (status_ == 'I') throw Rejection(state::kNoTransaction, "a savepoint needs a transaction");
      status_ = 'T';
      break;
    default:
      break;
  }
  if (status_ == 'I') settings_.Set(kIsolation, settings_.Find(kDefaultIsolation));
  return command.tag;
}

void SessionState::Set(const Command& command) {
  const auto change = [&](Settings& settings) {
    command.name ? settings.Set(*command.name, command.value) : settings.ResetAll();
  };
  if (command.only_in_transaction && status_ == 'I') return;
  change(settings_);
  if (!command.only_in_transaction && after_commit_) change(*after_commit_);
}

void SessionState::End(bool commit) {
  settings_ = commit ? *after_commit_ : *after_rollback_;
  settings_.Set(kIsolation, settings_.Find(kDefaultIsolation));
  after_commit_.reset();
  after_rollback_.reset();
  pin_.reset();
  status_ = 'I';
}

void SessionState::NoteFailure() {
  if (status_ == 'T') status_ = 'E';
}

std::optional<int64_t> SessionState::Snapshot(const LakePaths& lake) {
  if (!pin_ && status_ != 'I' && !settings_.Find(kIsolation)->starts_with("read ")) {
    if (const auto catalog = Catalog::OpenIfPresent(lake)) pin_ = catalog->Pin();
  }
  return pin_ ? std::optional(pin_->snapshot) : std::nullopt;
}

}  // namespace tarn::pgwire
