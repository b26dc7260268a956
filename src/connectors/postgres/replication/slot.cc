#include "connectors/postgres/replication/slot.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <libpq-fe.h>

#include <chrono>

#include "base/text.h"
#include "connectors/postgres/await.h"

namespace tarn::postgres {
namespace {

constexpr std::chrono::seconds kTransactionPatience(20);
// Longer than a server waits for a silent reader of a slot, by default.
constexpr std::chrono::seconds kSlotPatience(75);

constexpr std::string_view kNoPrivilege = "42501";
constexpr std::string_view kObjectInUse = "55006";
constexpr std::string_view kLockNotAvailable = "55P03";

// A publication that someone has narrowed would leave changes out.
constexpr std::string_view kStateSql = R"(
SELECT slot_name IS NOT NULL, pubname IS NOT NULL,
  plugin = 'pgoutput' AND database = current_database() AND wal_status <> 'lost'
    AND pubinsert AND pubupdate AND pubdelete AND pubtruncate AND NOT pubviaroot,
  confirmed_flush_lsn - '0/0', pg_size_bytes(current_setting('max_wal_size')),
  CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_insert_lsn() - '0/0' END,
  (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::int8,
  current_setting('wal_level'), pg_is_in_recovery()
FROM (SELECT) one LEFT JOIN pg_catalog.pg_replication_slots ON slot_name = '{0}'
LEFT JOIN pg_catalog.pg_publication ON pubname = '{0}')";

}  // namespace

void WhenSlotIsFree(Connection& connection, const std::function<void()>& action) {
  std::string refusal;
  const bool done = Await(kSlotPatience, [&] {
    try {
      action();
      return true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kSource || connection.failure_code() != kObjectInUse) throw;
      refusal = error.what();
      return false;
    }
  });
  if (!done) {
    throw Error(ErrorKind::kBusy, refusal)
        .WithHint("wait for the other sync of this lake from the same database");
  }
}

Slot::State Slot::Look() {
  const Result row = connection_.Query(fmt::format(kStateSql, name_));
  return {.has_slot = row.Flag(0, 0),
          .has_publication = row.Flag(0, 1),
          .usable = row.Flag(0, 2) && !row.IsNull(0, 3),
          .confirmed = row.Number(0, 3),
          .usual_bytes = row.Number(0, 4),
          .end = row.Number(0, 5),
          .started = row.Number(0, 6),
          .wal_level = row.Text(0, 7),
          .is_standby = row.Flag(0, 8)};
}

// The statements of one query are one transaction. Its commit is flushed, but waits for no standby.
Result Slot::Write(const std::string& sql) {
  return connection_.Query(
      fmt::format("SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE; "
                  "SET LOCAL synchronous_commit = local; SET LOCAL lock_timeout = '{}s'; {}",
                  kTransactionPatience.count(), sql));
}

void Slot::WriteWithRight(const std::string& sql, const std::string& fix) {
  try {
    Write(sql);
  } catch (Error& error) {
    if (error.kind() != ErrorKind::kSource) throw;
    if (connection_.failure_code() == kLockNotAvailable) throw TransactionsStayOpen();
    if (connection_.failure_code() != kNoPrivilege) throw;
    throw std::move(error).WithHint(fix);
  }
}

void Slot::Publish(const TableSetup& table) {
  const std::string role = QuoteName(PQuser(connection_.get()));
  const bool afresh = !Look().usable;
  // A new publication tells every table that its position was in another slot. It must be older
  // than the slot, which reads the catalog as it was at each change.
  if (afresh) {
    Remove();
    WriteWithRight("CREATE PUBLICATION " + name_,
                   fmt::format("--cdc makes a publication: run GRANT CREATE ON DATABASE {} TO {}",
                               QuoteName(PQdb(connection_.get())), role));
  }
  if (afresh || !table.published) {
    WriteWithRight(fmt::format("ALTER PUBLICATION {} ADD TABLE ONLY {}", name_, table.sql_name),
                   fmt::format("only a table's owner may publish it: sync as that role, GRANT it "
                               "TO {}, or leave out --cdc",
                               role));
  }
  if (afresh) {
    WriteWithRight(
        fmt::format("SELECT pg_create_logical_replication_slot('{}', 'pgoutput')", name_),
        fmt::format("run ALTER ROLE {} REPLICATION", role));
  }
}

Lsn Slot::Join(const TableSetup& table) {
  const Lsn start = Flush();
  AwaitWriters(table.leaves);
  return start;
}

// They may have written before the table was published, or be in the log and not yet visible.
void Slot::AwaitWriters(std::span<const Oid> tables) {
  std::string among = "true";
  const bool ended = Await(kTransactionPatience, [&] {
    const Result writers = connection_.Query(fmt::format(
        "SELECT array_agg(virtualtransaction) FROM pg_catalog.pg_locks WHERE granted AND "
        "mode = 'RowExclusiveLock' AND relation = ANY ('{{{}}}') AND database = "
        "(SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()) AND {}",
        fmt::join(tables, ","), among));
    among = fmt::format("virtualtransaction = ANY ({})", Literal(writers.Text(0, 0)));
    return writers.IsNull(0, 0);
  });
  if (!ended) throw TransactionsStayOpen();
}

void Slot::Unpublish(const TableSetup& table) {
  Write(fmt::format("ALTER PUBLICATION {} DROP TABLE ONLY {}", name_, table.sql_name));
}

void Slot::Advance(Lsn lsn) {
  WhenSlotIsFree(connection_, [&] {
    connection_.Query(fmt::format(
        "SELECT pg_replication_slot_advance(slot_name, greatest(confirmed_flush_lsn, '{}')) "
        "FROM pg_catalog.pg_replication_slots WHERE slot_name = '{}'",
        LsnText(lsn), name_));
  });
}

void Slot::Remove() {
  const State state = Look();
  if (state.has_slot) {
    WhenSlotIsFree(connection_, [&] {
      connection_.Query(fmt::format("SELECT pg_drop_replication_slot('{}')", name_));
    });
  }
  if (state.has_publication) Write("DROP PUBLICATION IF EXISTS " + name_);
}

Lsn Slot::Flush() {
  const Result ends = connection_.Query(
      "SELECT pg_current_wal_insert_lsn() - '0/0', pg_current_wal_flush_lsn() - '0/0'");
  if (ends.Number(0, 0) == ends.Number(0, 1)) return ends.Number(0, 0);
  // A commit may be visible before it is flushed, and only what is flushed is replicated.
  return Write("SELECT pg_logical_emit_message(true, 'tarn', '') - '0/0'").Number(0, 0);
}

}  // namespace tarn::postgres
