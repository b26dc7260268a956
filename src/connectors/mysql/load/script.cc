#include "connectors/mysql/load/script.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.h"
#include "connectors/mysql/load/privileges.h"
#include "connectors/replacement.h"
#include "connectors/target_sql.h"

namespace tarn::mysql {
namespace {

constexpr std::string_view kNewPrefix = "tarn_new_";
constexpr std::string_view kOldPrefix = "tarn_old_";

std::string Aside(const TableName& table, std::string_view prefix) {
  return QuoteTable({.schema = table.schema, .name = std::string(prefix) + LockName(table)});
}

// A transaction that began while the twin was filled would see a part of its rows. Once it has been
// rebuilt, InnoDB tells such a reader to start again. `changes` are made in the same pass.
std::string Rebuild(const std::string& twin, const std::string& changes = "") {
  return fmt::format("ALTER TABLE {} {}FORCE", twin, changes);
}

Script Twin(Connection& connection, const LoadPlan& plan, const TableName& table) {
  const std::string twin = Aside(table, kNewPrefix);
  const std::string name = QuoteTable(table);
  // The server would go on planning queries for an empty table.
  Script script = {.destination = twin,
                   .after = {Rebuild(twin), "ANALYZE TABLE " + twin},
                   .commit = fmt::format("RENAME TABLE {} TO {}", twin, name),
                   .is_twin = true,
                   .streams = plan.streams};
  if (plan.missing()) return script;
  const std::string old = Aside(table, kOldPrefix);
  constexpr std::string_view kSwap = "RENAME TABLE {0} TO {1}, {2} TO {0}";
  script.commit = fmt::format(kSwap, name, old, twin);
  script.swap_back = fmt::format(kSwap, name, twin, old);
  script.drop_old = "DROP TABLE " + old;
  script.outline = OutlineOf(connection, table);
  return script;
}

Script NewTable(Connection& connection, const LoadPlan& plan, const TableName& table) {
  const bool holds_all_text =
      !connection
           .Query(
               "SELECT 1 FROM information_schema.schemata WHERE default_character_set_name = "
               "'utf8mb4' AND schema_name = " +
               connection.Quote(table.schema))
           .empty();
  Script script = Twin(connection, plan, table);
  script.before = {fmt::format("CREATE TABLE {} {} ENGINE = InnoDB{}", script.destination,
                               TableDefinition(plan.table, Backquote),
                               holds_all_text ? "" : " CHARACTER SET utf8mb4")};
  return script;
}

Script OtherColumns(Connection& connection, const LoadPlan& plan, const TableName& table,
                    const TableTies& ties) {
  if (const auto dependents = DependentsOf(connection, table, ties); !dependents.empty())
    throw HasDependents(table, dependents);
  if (!MaySwap(connection, table.schema)) {
    throw Error(ErrorKind::kData,
                "this user may not swap tables, or see the triggers that would go")
        .WithHint(fmt::format("grant SELECT, INSERT, CREATE, DROP, ALTER and TRIGGER on {}.*",
                              Backquote(table.schema)));
  }
  const std::string sql = InStandardQuotes(DefinitionOf(connection, table), /*backslashes=*/true);
  if (sql.find("SYSTEM VERSIONING") != std::string::npos) throw WouldLose(table, {"its history"});
  if (!ties.stores_rows) throw WouldLose(table, {"its engine, " + ties.engine});
  TargetTable wanted = plan.table;
  for (TargetColumn& column : wanted.columns) {
    if (column.declared == "longtext" && sql.find(" CHARSET=utf8mb4") == std::string::npos)
      column.declared += " CHARACTER SET utf8mb4";
  }
  const Replacement replacement(DescribeTable(connection, table).value(), sql, wanted,
                                /*keeps_names=*/false);
  Script script = Twin(connection, plan, table);
  script.before = {"SET sql_mode = concat(@@sql_mode, ',ANSI_QUOTES')",
                   fmt::format("CREATE TABLE {} {} {}", script.destination,
                               replacement.Definition(), replacement.options()),
                   "SET sql_mode = replace(@@sql_mode, 'ANSI_QUOTES,', '')"};
  script.notes = replacement.Notes();
  return script;
}

// SHOW CREATE TABLE has a line for each index. One that is built after the rows is built faster.
void PlanIndexes(const TableTies& ties, Script& script) {
  constexpr std::string_view kStart = "\n  KEY ";
  const std::string& sql = ties.definition;
  std::vector<std::string> drops;
  std::string additions;
  for (size_t at = 0; (at = sql.find(kStart, at)) != std::string::npos; ++at) {
    const size_t start = at + kStart.size();
    std::string index = sql.substr(start, sql.find('\n', start) - start);
    if (index.ends_with(',')) index.pop_back();
    const size_t name_end = index.find("` (");
    const bool is_needed = index.find(Backquote(ties.auto_increment_column)) != std::string::npos;
    if (name_end == std::string::npos || is_needed) return;
    drops.push_back("DROP KEY " + index.substr(0, name_end + 1));
    additions += fmt::format("ADD KEY {}, ", index);
  }
  if (drops.empty()) return;
  script.before.push_back(fmt::format("ALTER TABLE {} {}", script.destination, Join(drops, ", ")));
  script.after.front() = Rebuild(script.destination, additions);
}

Script SameTable(Connection& connection, const LoadPlan& plan, const TableName& table,
                 const TableTies& ties) {
  Script script = Twin(connection, plan, table);
  script.before = {fmt::format("CREATE TABLE {} LIKE {}", script.destination, QuoteTable(table))};
  // Numbers that were given out are not given again.
  if (const std::string_view counter = CounterIn(ties.definition);
      !counter.empty() && !ties.auto_increment_column.empty())
    script.before.push_back(fmt::format("ALTER TABLE {}{}", script.destination, counter));
  PlanIndexes(ties, script);
  // The server is to number the rows in the query's order.
  const auto is_counter = [&](const LoadedColumn& column) {
    return column.target.name == ties.auto_increment_column;
  };
  if (!ties.auto_increment_column.empty() && std::ranges::none_of(plan.columns, is_counter))
    script.streams = 1;
  return script;
}

// ON DUPLICATE KEY UPDATE would go by any unique key, and so could change another row.
void PlanUpsert(Connection& connection, const LoadPlan& plan, const TableName& name,
                Script& script) {
  const ColumnLists columns(plan, Backquote);
  const std::string table = QuoteTable(name);
  script.destination = QuoteTable({.schema = name.schema, .name = "tarn_stage"});
  script.before = {
      fmt::format("CREATE TEMPORARY TABLE {} (PRIMARY KEY ({})) ENGINE = InnoDB "
                  "SELECT {} FROM {} LIMIT 0",
                  script.destination, columns.Key(), columns.All(), table)};
  // With stale statistics the server would scan the table once for each row.
  const std::string by_key =
      fmt::format("{} AS t FORCE INDEX ({}) ON {}", table, Backquote(IndexOfKey(connection, plan)),
                  columns.KeysMatch());
  if (const std::string changes = columns.Rest("t.{0} = s.{0}"); !changes.empty()) {
    script.after.push_back(
        fmt::format("UPDATE {} AS s STRAIGHT_JOIN {} SET {}", script.destination, by_key, changes));
  }
  script.after.push_back(
      fmt::format("INSERT INTO {} ({}) SELECT {} FROM {} AS s LEFT JOIN {} WHERE t.{} IS NULL",
                  table, columns.All(), columns.All("s.{0}"), script.destination, by_key,
                  Backquote(plan.columns[plan.key[0]].target.name)));
}

// Whether an upsert sets a column that another table refers to.
bool SetsReferencedColumn(const LoadPlan& plan, const TableTies& ties) {
  for (size_t i = 0; i < plan.columns.size(); ++i) {
    if (std::ranges::count(plan.key, i) > 0) continue;
    for (const ForeignKey& key : ties.child_keys) {
      for (const auto& [own, referenced] : key.columns) {
        if (EqualsIgnoringCase(referenced, plan.columns[i].target.name)) return true;
      }
    }
  }
  return false;
}

// While foreign keys are off, only those that the user is shown can be checked.
void RequireSightOfChildren(Connection& connection, const TableName& table) {
  const bool in_database = connection.settings().child_tables == ChildTables::kInDatabase;
  if (in_database ? SeesWholeDatabase(connection, table.schema) : SeesWholeServer(connection))
    return;
  throw Error(ErrorKind::kData,
              "the server hides from this user which tables refer to it, so the load could leave "
              "orphans")
      .WithHint(in_database
                    ? fmt::format("grant the user SELECT on {}.*", Backquote(table.schema))
                    : "grant the user REFERENCES on *.*; or if no table of another database "
                      "refers to this one, add ?child-tables=database to the URL");
}

Script InPlace(Connection& connection, const LoadPlan& plan, const TableName& table,
               const TableTies& ties) {
  if (!ties.transactional) {
    throw Error(ErrorKind::kData,
                fmt::format("the engine of '{}', {}, could not undo a load that fails", table.name,
                            ties.engine))
        .WithHint(fmt::format("run ALTER TABLE {} ENGINE = InnoDB", QuoteTable(table)));
  }
  Script script = {.destination = QuoteTable(table), .commit = "COMMIT"};
  if (plan.mode == LoadMode::kUpsert) PlanUpsert(connection, plan, table, script);
  // MySQL checks each row at once, so a deletion would cascade, and a row could not come before
  // its parent in the same table.
  const bool refers_to_itself = std::ranges::any_of(ties.child_keys, [&](const ForeignKey& key) {
    return QuoteTable(key.child) == QuoteTable(table);
  });
  if (plan.mode == LoadMode::kTruncate) {
    script.before = {"SET foreign_key_checks = 0", "DELETE FROM " + QuoteTable(table),
                     "SET foreign_key_checks = 1"};
  }
  if (refers_to_itself || (plan.mode == LoadMode::kTruncate && !ties.child_keys.empty()) ||
      (plan.mode == LoadMode::kUpsert && SetsReferencedColumn(plan, ties))) {
    script.before.emplace_back("SET foreign_key_checks = 0");
    script.checks = ties.own_keys;
    script.checks.insert(script.checks.end(), ties.child_keys.begin(), ties.child_keys.end());
  }
  // Only a table with an index can be referred to.
  if (plan.mode == LoadMode::kTruncate ? !IndexedColumns(connection, table).empty()
                                       : plan.mode == LoadMode::kUpsert && !script.checks.empty())
    RequireSightOfChildren(connection, table);
  return script;
}

}  // namespace

std::string LockName(const TableName& table) {
  return WideHash(Lowercase(QuoteTable(table))).ToHex();
}

std::optional<std::string> LockOfAside(std::string_view name) {
  if (!name.starts_with(kNewPrefix) && !name.starts_with(kOldPrefix)) return std::nullopt;
  const std::string lock(name.substr(kNewPrefix.size()));
  const bool is_hash = lock.size() == LockName({}).size() &&
                       lock.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_hash ? std::optional(lock) : std::nullopt;
}

Script Script::For(Connection& connection, const LoadPlan& plan, const TableName& table) {
  if (plan.missing()) return NewTable(connection, plan, table);
  const TableTies ties = TableTies::Of(connection, table);
  if (plan.mode == LoadMode::kReplace) return OtherColumns(connection, plan, table, ties);
  return plan.mode == LoadMode::kTruncate && ties.can_be_twinned
             ? SameTable(connection, plan, table, ties)
             : InPlace(connection, plan, table, ties);
}

}  // namespace tarn::mysql
