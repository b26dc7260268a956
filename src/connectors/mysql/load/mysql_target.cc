#include "connectors/mysql/load/mysql_target.h"

#include <fmt/format.h>
#include <mariadb/mysqld_error.h>

#include <algorithm>
#include <atomic>

#include "base/daemon.h"
#include "base/interrupt.h"
#include "connectors/mysql/load/inserts.h"
#include "connectors/mysql/load/refusals.h"
#include "connectors/mysql/load/script.h"
#include "connectors/mysql/load/types.h"
#include "connectors/ordered_feed.h"
#include "connectors/target_sql.h"

namespace tarn::mysql {
namespace {

// A server's own defaults may cut values, number a row whose id is 0, or skip checks.
constexpr const char* kLoadSettings =
    "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION,"
    "NO_ZERO_DATE,NO_ZERO_IN_DATE,ERROR_FOR_DIVISION_BY_ZERO', character_set_results = utf8mb4,"
    " sql_notes = 1, sql_safe_updates = 0, sql_quote_show_create = 1, unique_checks = 1,"
    " foreign_key_checks = 1, lock_wait_timeout = 60";

std::unique_ptr<Connection> Connect(const Settings& settings) {
  auto connection = std::make_unique<Connection>(settings, /*reached_before=*/false);
  connection->Execute(kLoadSettings);
  return connection;
}

bool TryLock(Connection& connection, const std::string& name, int seconds) {
  return connection.Query(fmt::format("SELECT get_lock('tarn_{}', {})", name, seconds))[0][0] ==
         "1";
}

// Drops the twins and old tables of loads that have ended, or of this connection's own.
void Sweep(Connection& connection, const std::string& schema) {
  for (const Connection::TextRow& row :
       connection.Query(fmt::format("SHOW TABLES FROM {} LIKE 'tarn%'", Backquote(schema)))) {
    const std::string& name = *row[0];
    const std::optional<std::string> lock = LockOfAside(name);
    if (!lock || !TryLock(connection, *lock, 0)) continue;
    try {
      connection.Execute("DROP TABLE IF EXISTS " + QuoteTable({.schema = schema, .name = name}));
    } catch (const StatementError& error) {
      if (error.code() != ER_TABLEACCESS_DENIED_ERROR) throw;
    }
    connection.Execute(fmt::format("DO release_lock('tarn_{}')", *lock));
  }
}

// Readers queue up behind a RENAME that waits for an open transaction, so it waits in short turns.
void Swap(Connection& connection, const std::string& rename) {
  constexpr int kTurns = 30;
  connection.Execute("SET lock_wait_timeout = 1");
  for (int turn = 1;; ++turn) {
    try {
      AwaitCommit([&] { connection.Execute(rename); });
      return connection.Execute("SET lock_wait_timeout = 60");
    } catch (const StatementError& error) {
      if (error.code() != ER_LOCK_WAIT_TIMEOUT || turn == kTurns) throw;
    }
    SleepUnlessInterrupted(std::chrono::seconds(1));
  }
}

// A foreign key that this user cannot see shows only now: it has followed the old table.
void DropOld(Connection& connection, const Script& script) try {
  const InterruptShield shield;
  connection.Execute(script.drop_old);
} catch (const StatementError& error) {
  constexpr unsigned kCannotDropParent = 3730;
  if (error.code() != kCannotDropParent && error.code() != ER_ROW_IS_REFERENCED &&
      error.code() != ER_ROW_IS_REFERENCED_2)
    return;
  const InterruptShield shield;
  Swap(connection, script.swap_back);
  throw Error(ErrorKind::kData, "a table that this user cannot see has a foreign key to it")
      .WithHint("grant the user SELECT on that table, so that the key can be checked");
}

class MysqlTarget : public LoadTarget {
 public:
  explicit MysqlTarget(const Url& url) : settings_(Settings::Of(url)), main_(Connect(settings_)) {}

  TargetLimits limits() const override {
    return {
        .system = main_->is_mariadb() ? "MariaDB" : "MySQL", .name_length = 64, .columns = 1017};
  }

  std::optional<TargetTable> Describe(const TableName& name) override try {
    described_ = DescribeTable(*main_, InFull(name));
    if (described_) indexed_ = IndexedColumns(*main_, described_->name);
    return described_;
  } catch (const StatementError& error) {
    throw LoadFailure(error, settings_);
  }

  std::string DeclaredTypeFor(const QueryColumn& column, bool in_key) override {
    // A longtext could take over neither an index nor a default.
    const TargetColumn* const old = described_ ? FindColumn(*described_, column.name) : nullptr;
    if (old != nullptr && (old->has_default || FindName(old->name, indexed_)) &&
        IsShortFormOf(old->declared, column.type))
      return old->declared;
    return mysql::DeclaredTypeFor(column, in_key, main_->is_mariadb());
  }

  ValueForm FormFor(const TargetColumn& target, const QueryColumn& source) override {
    return mysql::FormFor(target, source);
  }

  std::vector<std::string> Statements(const LoadPlan& plan) override try {
    const Script script = Script::For(*main_, plan, InFull(plan.table.name));
    std::vector<std::string> all = script.before;
    all.push_back(InsertSql(plan, script.destination, 1));
    all.insert(all.end(), script.after.begin(), script.after.end());
    for (const ForeignKey& key : script.checks) all.push_back(key.OrphanSql());
    all.push_back(script.commit);
    return all;
  } catch (const StatementError& error) {
    throw LoadFailure(error, settings_);
  }

  LoadOutcome Load(const LoadPlan& plan, RowFeed& rows) override try {
    const TableName table = InFull(plan.table.name);
    while (!TryLock(*main_, LockName(table), 1)) ThrowIfInterrupted();
    Sweep(*main_, table.schema);
    const Script script = Script::For(*main_, plan, table);
    LoadOutcome outcome = {.notes = script.notes};
    try {
      outcome.streams = Run(script, plan, rows);
    } catch (const std::exception&) {
      // Its end undoes its transaction, and frees its lock.
      main_.reset();
      if (script.is_twin) DropLeftovers(table);
      throw;
    }
    if (script.is_twin && !DropLeftovers(table))
      outcome.notes.emplace_back(
          "the old rows are still in a table tarn_old_*, until the next load");
    return outcome;
  } catch (const StatementError& error) {
    throw LoadFailure(error, settings_);
  }

 private:
  TableName InFull(TableName name) const {
    if (name.schema.empty()) name.schema = settings_.database;
    if (!name.schema.empty()) return name;
    throw Error(ErrorKind::kUsage, "the URL names no database")
        .WithHint("end it with /DATABASE, or give --table DATABASE.NAME");
  }

  // Its failure changes nothing in how the load ended.
  bool DropLeftovers(const TableName& table) try {
    const InterruptShield shield;
    if (!main_) main_ = Connect(settings_);
    constexpr int kPatienceSeconds = 5;
    TryLock(*main_, LockName(table), kPatienceSeconds);
    Sweep(*main_, table.schema);
    return true;
  } catch (const Error&) {
    return false;
  }

  int Run(const Script& script, const LoadPlan& plan, RowFeed& rows) {
    const auto run = [&](const std::string& sql) {
      RunStrictly(*main_, [&] { main_->Execute(sql); });
    };
    most_bytes_ = std::stoll(*main_->Query("SELECT @@max_allowed_packet")[0][0]);
    run("SET autocommit = 0");
    std::ranges::for_each(script.before, run);
    const int streams =
        script.streams > 1 ? FillTwin(script, plan, rows) : Fill(script, plan, rows);
    std::ranges::for_each(script.after, run);
    for (const ForeignKey& key : script.checks) {
      if (!main_->Query(key.OrphanSql()).empty())
        throw LeavesOrphan(key.name, key.child.name, key.parent.name);
    }
    const TableName table = InFull(plan.table.name);
    RequireSameColumns(plan, DescribeTable(*main_, table));
    if (!script.is_twin) {
      AwaitCommit([&] { main_->Execute(script.commit); });
      return streams;
    }
    if (!plan.missing() && OutlineOf(*main_, table) != script.outline) throw ChangedMeanwhile();
    Swap(*main_, script.commit);
    if (!script.drop_old.empty()) DropOld(*main_, script);
    return streams;
  }

  int Fill(const Script& script, const LoadPlan& plan, RowFeed& rows) {
    Inserter inserter(*main_, plan, script.destination);
    WriteInOrder(
        rows, plan.threads,
        [&](const LoadBatch& batch) { return EncodeInserts(plan, batch, most_bytes_); },
        [&](std::vector<InsertPacket>& packets) { inserter.Send(packets); });
    return 1;
  }

  // Nobody sees the twin yet, so streams commit as they go. Returns how many had rows.
  int FillTwin(const Script& script, const LoadPlan& plan, RowFeed& rows) {
    constexpr int64_t kRowsInTransaction = 100'000;
    std::atomic<int> streams = 0;
    rows.Share(script.streams, [&](int /*worker*/) {
      std::optional<LoadBatch> batch = rows.Next();
      if (!batch) return;
      ++streams;
      const std::unique_ptr<Connection> connection = Connect(settings_);
      connection->Execute("SET autocommit = 0");
      Inserter inserter(*connection, plan, script.destination);
      for (int64_t open = 0; batch; batch = rows.Next()) {
        std::vector<InsertPacket> packets = EncodeInserts(plan, *batch, most_bytes_);
        inserter.Send(packets);
        open += batch->rows->num_rows();
        if (open < kRowsInTransaction) continue;
        connection->Execute("COMMIT");
        open = 0;
      }
      connection->Execute("COMMIT");
    });
    return std::max(1, streams.load());
  }

  Settings settings_;
  std::unique_ptr<Connection> main_;
  std::optional<TargetTable> described_;
  std::vector<std::string> indexed_;  // Its columns that an index has.
  int64_t most_bytes_ = 0;
};

}  // namespace

std::unique_ptr<LoadTarget> OpenTarget(const Url& url, const Resources& /*resources*/) {
  return std::make_unique<MysqlTarget>(url);
}

}  // namespace tarn::mysql
