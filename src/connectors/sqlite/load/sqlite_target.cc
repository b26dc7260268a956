#include "connectors/sqlite/load/sqlite_target.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>

#include "base/draft_file.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "connectors/ordered_feed.h"
#include "connectors/replacement.h"
#include "connectors/sqlite/load/batch_table.h"
#include "connectors/sqlite/load/deferring_vfs.h"
#include "connectors/sqlite/load/orphans.h"
#include "connectors/sqlite/load/schema.h"
#include "connectors/target_sql.h"

namespace tarn::sqlite {
namespace {

constexpr int kPatienceMs = 30'000;

// What a load runs in its transaction.
struct Script {
  std::vector<std::string> before;
  std::string insert;  // For each batch.
  std::vector<std::string> after;
  std::vector<std::string> notes;
};

void PlanUpsert(const SqliteConnection& database, const LoadPlan& plan, const std::string& table,
                Script& script) {
  const std::string stage = "temp.tarn_stage";
  const ColumnLists columns(plan);
  const std::vector<std::string> terms = KeyTerms(database, plan);
  std::vector<std::string> matches;
  for (const std::string& term : terms) matches.push_back(fmt::format("t.{0} = s.{0}", term));
  script.before = {
      fmt::format("CREATE TABLE {} AS SELECT {} FROM {} LIMIT 0", stage, columns.All(), table),
      fmt::format("CREATE UNIQUE INDEX {}_key ON tarn_stage ({})", stage, Join(terms, ", "))};
  script.insert = fmt::format("INSERT INTO {} SELECT * FROM {}", stage, BatchTable::kName);
  script.after = MergeStatements(columns, table, stage, Join(matches, " AND "));
}

// An index is built faster than it is kept up, but a trigger may need it meanwhile.
void PlanIndexes(const SqliteConnection& database, const std::string& name, Script& script) {
  if (!EntriesOf(database, name, "trigger").empty()) return;
  for (const SchemaEntry& index : EntriesOf(database, name, "index")) {
    script.before.push_back("DROP INDEX main." + QuoteName(index.name));
    script.after.push_back(index.sql);
  }
  // Dropping an index drops its statistics.
  if (!script.after.empty() && !EntriesOf(database, "sqlite_stat1", "table").empty())
    script.after.push_back("ANALYZE main." + QuoteName(name));
}

void PlanReplacement(const SqliteConnection& database, const LoadPlan& plan,
                     const std::string& table, Script& script) {
  const std::string& name = plan.table.name.name;
  if (const auto dependents = DependentsOf(database, name); !dependents.empty())
    throw HasDependents(plan.table.name, dependents);
  const std::string sql = EntriesOf(database, name, "table").at(0).sql;
  if (sql.starts_with("CREATE VIRTUAL")) throw WouldLose(plan.table.name, {"its module"});
  Replacement replacement(DescribeTable(database, name).value(), sql, plan.table);
  script.before = {"DROP TABLE " + table,
                   fmt::format("CREATE TABLE {} {}", table, replacement.Definition())};
  for (const SchemaEntry& index : EntriesOf(database, name, "index")) {
    if (replacement.KeepsIndex(index.name, index.sql)) script.after.push_back(index.sql);
  }
  // STRICT knows few types, and WITHOUT ROWID needs a key.
  if (!replacement.options().empty()) replacement.Lose(replacement.options());
  script.notes = replacement.Notes();
}

Script ScriptFor(const SqliteConnection& database, const LoadPlan& plan) {
  const std::string& name = plan.table.name.name;
  const std::string table = "main." + QuoteName(name);
  Script script = {.insert = fmt::format("INSERT INTO {} ({}) SELECT * FROM {}", table,
                                         ColumnLists(plan).All(), BatchTable::kName)};
  if (plan.missing()) {
    script.before.push_back(fmt::format("CREATE TABLE {} {}", table, TableDefinition(plan.table)));
    return script;
  }
  if (plan.mode == LoadMode::kReplace) PlanReplacement(database, plan, table, script);
  if (plan.mode == LoadMode::kUpsert) PlanUpsert(database, plan, table, script);
  if (plan.mode == LoadMode::kTruncate) {
    PlanIndexes(database, name, script);
    script.before.push_back("DELETE FROM " + table);
  }
  // Only where it is needed, since it also overrides the choices of the table's triggers.
  if (ResolvesConflicts(database, name)) {
    const auto insist = [](std::string& sql) { sql.insert(sql.find(' '), " OR ABORT"); };
    insist(script.insert);
    if (plan.mode == LoadMode::kUpsert) std::ranges::for_each(script.after, insist);
  }
  return script;
}

LoadOutcome Fill(const SqliteConnection& database, const LoadPlan& plan, RowFeed& rows) {
  const Script script = ScriptFor(database, plan);
  const OrphanCheck orphans(database, plan);
  BatchTable batches(database, plan.columns.size());
  try {
    for (const std::string& sql : script.before) database.Execute(sql);
    SqliteStatement insert = database.Prepare(script.insert);
    WriteInOrder(
        rows, plan.threads, [&](const LoadBatch& batch) { return Cells(plan, batch); },
        [&](const Cells& cells) { batches.Insert(insert, cells); });
    for (const std::string& sql : script.after) database.Execute(sql);
  } catch (const SqliteError& error) {
    if ((error.code() & 0xff) != SQLITE_CONSTRAINT && error.code() != SQLITE_MISMATCH) throw;
    Error refusal = RefusedRows(error.reason());
    if (batches.failed_row() > 0) refusal.AddContext("row " + FormatCount(batches.failed_row()));
    throw Error(refusal);
  }
  orphans.Verify();
  return {.notes = script.notes};
}

class SqliteTarget : public LoadTarget {
 public:
  explicit SqliteTarget(std::string path) : path_(std::move(path)) {}

  TargetLimits limits() const override { return {.system = "SQLite", .columns = 2000}; }

  std::optional<TargetTable> Describe(const TableName& name) override {
    if (!name.schema.empty() && !EqualsIgnoringCase(name.schema, "main")) {
      throw Error(ErrorKind::kUsage, fmt::format("SQLite has no schema '{}'", name.schema))
          .WithHint("leave it out, or put a name that holds a dot in double quotes");
    }
    return DescribeTable(Inspect(), name.name);
  }

  std::string DeclaredTypeFor(const QueryColumn& column, bool /*in_key*/) override {
    return sqlite::DeclaredTypeFor(column);
  }

  ValueForm FormFor(const TargetColumn& target, const QueryColumn& source) override {
    return sqlite::FormFor(target, source);
  }

  std::vector<std::string> Statements(const LoadPlan& plan) override {
    const Script script = ScriptFor(Inspect(), plan);
    std::vector<std::string> all = {"BEGIN IMMEDIATE"};
    all.insert(all.end(), script.before.begin(), script.before.end());
    all.push_back(script.insert);
    all.insert(all.end(), script.after.begin(), script.after.end());
    all.emplace_back("COMMIT");
    return all;
  }

  LoadOutcome Load(const LoadPlan& plan, RowFeed& rows) override {
    const DraftFile draft(path_);
    const bool is_new = !PathExists(path_);
    LoadOutcome outcome = Write(is_new ? draft.path() : path_, draft.folder(), plan, rows);
    if (is_new) draft.Create();
    return outcome;
  }

 private:
  // Not read-only, so that it can roll back what a killed load left.
  SqliteConnection Inspect() const {
    return {PathExists(path_) ? path_ : ":memory:", SQLITE_OPEN_READWRITE, ErrorKind::kSource,
            kPatienceMs};
  }

  LoadOutcome Write(const std::string& path, const std::string& folder, const LoadPlan& plan,
                    RowFeed& rows) const {
    DeferringVfs vfs(path, folder, kPatienceMs);
    const SqliteConnection database(path, SQLITE_OPEN_READWRITE, ErrorKind::kSource, kPatienceMs,
                                    vfs.name());
    constexpr int kStepsBetweenChecks = 1 << 20;
    sqlite3_progress_handler(
        database.handle(), kStepsBetweenChecks, [](void*) { return Interrupted() ? 1 : 0; },
        nullptr);
    // Rows that are only appended gain nothing from a cache, and a small one stays in the core's.
    const bool only_appends = plan.missing() && plan.table.primary_key.empty();
    database.Execute(
        fmt::format("PRAGMA foreign_keys = OFF; PRAGMA synchronous = EXTRA; PRAGMA threads = {};"
                    "PRAGMA cache_size = -{}",
                    plan.threads - 1, only_appends ? 256 : 65536));
    SqliteTransaction transaction(database, "BEGIN IMMEDIATE");
    if (SqliteStatement file =
            database.Query("SELECT * FROM pragma_journal_mode, pragma_page_size");
        file.Next() && file.Text(0) != "wal")
      vfs.Defer(file.Integer(1));
    RequireSameColumns(plan, DescribeTable(database, plan.table.name.name));
    LoadOutcome outcome = Fill(database, plan, rows);
    ThrowIfInterrupted();
    vfs.PrepareCommit();
    transaction.Commit();
    return outcome;
  }

  std::string path_;
};

}  // namespace

std::unique_ptr<LoadTarget> OpenTarget(const std::string& path, const Resources& /*resources*/) {
  return std::make_unique<SqliteTarget>(path);
}

}  // namespace tarn::sqlite
