#include "connectors/postgres/load/transaction.h"

#include <fmt/format.h>
#include <libpq-fe.h>

#include <algorithm>
#include <chrono>

#include "base/interrupt.h"
#include "base/text.h"
#include "base/units.h"
#include "connectors/postgres/types/columns.h"
#include "connectors/target_sql.h"

namespace tarn::postgres {
namespace {

using std::chrono::milliseconds;

// Definitions are read back as text, so they must be spelled exactly. A stream may wait long for
// the query. Without array_nulls a NULL in an array would be read as a word.
std::string BeginSql() {
  std::string sql =
      "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 0; "
      "SET LOCAL array_nulls = on";
  for (const std::string_view setting : kTextSettings)
    sql += fmt::format("; SET LOCAL {}", setting);
  // A killed run's locks are to go at once, not when an index is built. Some systems lack this.
  return sql +
         "; SELECT set_config('client_connection_check_interval', '1s', true) WHERE version() LIKE "
         "'%linux%'";
}

std::string DetailOf(std::string_view message) {
  constexpr std::string_view kLabel = "\nDETAIL:  ";
  const size_t start = message.find(kLabel);
  if (start == std::string_view::npos) return "";
  message.remove_prefix(start + kLabel.size());
  return fmt::format(". {}", message.substr(0, message.find('\n')));
}

}  // namespace

Transaction::Transaction(const Url& url, Connection::Deadline deadline) : connection_(url) {
  connection_.Query(BeginSql(), deadline);
}

Result Transaction::Query(const std::string& sql) {
  try {
    return connection_.Query(sql);
  } catch (const Error& error) {
    throw Explain(error);
  }
}

void Transaction::Run(std::span<const std::string> statements) {
  if (!statements.empty()) Query(Join(statements, ";\n"));
}

void Transaction::CommitAndGoOn() { Query("COMMIT; " + BeginSql()); }

void Transaction::Commit() {
  Query("SET CONSTRAINTS ALL IMMEDIATE");
  AwaitCommit([&] { Query("COMMIT"); });
}

bool Transaction::TryLockExclusively(const std::string& tables, int milliseconds) {
  const std::string usual = Query("SHOW lock_timeout").Text(0, 0);
  try {
    Query(fmt::format(
        "SAVEPOINT tarn; SET LOCAL lock_timeout = {}; LOCK TABLE {} IN ACCESS EXCLUSIVE MODE; "
        "SET LOCAL lock_timeout = {}; RELEASE tarn",
        milliseconds, tables, Literal(usual)));
    return true;
  } catch (const Error&) {
    const std::string& code = connection_.failure_code();
    const bool timed_out_or_deadlocked = code == "55P03" || code == "40P01";
    if (Interrupted() || !timed_out_or_deadlocked || !connection_.IsIdle()) throw;
    Query("ROLLBACK TO tarn; RELEASE tarn");
    return false;
  }
}

void Transaction::LockExclusively(const std::string& tables) {
  constexpr milliseconds kFirstSpell(250);
  constexpr milliseconds kLongestSpell(4000);
  milliseconds patience(
      Query("SELECT setting FROM pg_catalog.pg_settings WHERE name = 'lock_timeout'").Number(0, 0));
  if (patience == milliseconds(0)) patience = std::chrono::minutes(10);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (milliseconds spell = kFirstSpell;; spell = std::min(2 * spell, kLongestSpell)) {
    if (TryLockExclusively(tables, static_cast<int>(std::min(spell, patience).count()))) return;
    if (std::chrono::steady_clock::now() >= deadline) break;
    SleepUnlessInterrupted(spell);
    ThrowIfInterrupted();
  }
  throw Error(ErrorKind::kBusy,
              fmt::format("other sessions have held {} for {}", tables, FormatDuration(patience)))
      .WithHint(
          "find their transactions in pg_stat_activity and let them end, or use --mode upsert");
}

Error Transaction::Explain(const Error& error) const {
  const std::string& code = connection_.failure_code();
  if (error.kind() != ErrorKind::kSource) return error;
  const std::string message = error.what() + DetailOf(PQerrorMessage(connection_.get()));
  const auto as = [&](ErrorKind kind, std::string hint) {
    return Error(kind, message).WithHint(std::move(hint));
  };
  if (code == "23505") {
    return as(ErrorKind::kData,
              "load each key once; --mode upsert sets the rows that are there already");
  }
  if (code == "23503") {
    return as(ErrorKind::kData,
              "every row that a foreign key refers to must be there after the "
              "load; load parents first, or keep rows with --mode upsert");
  }
  if (code.starts_with("21") || code.starts_with("22") || code.starts_with("23") ||
      code == "P0001") {
    return as(ErrorKind::kData, "correct such rows in the query, or change the table");
  }
  if (code == "42501") {
    return as(ErrorKind::kSource,
              fmt::format("load as the owner, or grant {} what the message names",
                          QuoteName(PQuser(connection_.get()))));
  }
  if (code == "25006") return as(ErrorKind::kSource, "load into a server that takes writes");
  if (code == "3F000") return as(ErrorKind::kSource, "create the schema, or check --table");
  if (code == "55P03") return as(ErrorKind::kBusy, "try again later, or raise lock_timeout");
  return as(ErrorKind::kSource, error.hint());
}

}  // namespace tarn::postgres
