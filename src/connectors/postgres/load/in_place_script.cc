#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/postgres/load/script.h"
#include "connectors/target_sql.h"

namespace tarn::postgres {
namespace {

constexpr int kFirstWithMerge = 150000;

std::string Definitions(const LoadPlan& plan) {
  std::vector<std::string> columns;
  for (const LoadedColumn& column : plan.columns) {
    columns.push_back(QuoteName(column.target.name) + ' ' + column.target.declared);
  }
  return Join(columns, ", ");
}

// TRUNCATE refuses a table that others refer to, and a DELETE would cascade. So their keys are
// taken off, and checked against the new rows as they are put back.
void LiftForeignKeys(const Anatomy& anatomy, Script& script, Statements& afterwards) {
  for (const Anatomy::Constraint& key : anatomy.foreign_keys) {
    script.lock_first += ", " + key.table;
    script.prepare.push_back(fmt::format("ALTER TABLE {} DROP CONSTRAINT {}", key.table, key.name));
    AddConstraint(key, key.table, afterwards);
    if (key.valid || key.definition.find(" NOT ENFORCED") != std::string::npos) continue;
    afterwards.push_back(
        fmt::format("SAVEPOINT tarn; ALTER TABLE {} VALIDATE CONSTRAINT {}; ROLLBACK TO tarn",
                    key.table, key.name));
  }
}

// Building an index is several times as fast as growing one. But triggers may count on it.
void PutIndexesOff(const Place& place, Script& script, Statements& afterwards) {
  const Anatomy& anatomy = *place.anatomy;
  if (!anatomy.owned || anatomy.runs_triggers) return;
  for (const Anatomy::Index& index : anatomy.indexes) {
    // The log tells its readers which columns are the key.
    if (index.referenced || (anatomy.may_be_followed && index.constraint == "PRIMARY KEY"))
      continue;
    script.prepare.push_back(
        index.constraint.empty()
            ? fmt::format("DROP INDEX {}.{}", place.schema, index.name)
            : fmt::format("ALTER TABLE {} DROP CONSTRAINT {}", place.Table(), index.name));
    afterwards.push_back(CreateIndex(index, index.name, place.Table()));
    RestoreIndex(index, place, afterwards);
  }
}

// Left to itself the planner hashes the table, and then writes each page once for every batch of
// the hash. Looking keys up in their order takes half the time. These settings would also bind the
// queries of triggers and policies, and only a primary key's index is sure to serve the join.
void SteerPlanner(const LoadPlan& plan, const Anatomy& anatomy, Statements& out) {
  if (anatomy.runs_triggers || anatomy.applies_policies) return;
  const bool is_primary = std::ranges::is_permutation(plan.table.primary_key, KeyNames(plan));
  for (const char* setting : {"jit", "enable_hashjoin"})
    out.push_back(fmt::format("SET LOCAL {} = off", setting));
  if (!is_primary) return;
  for (const char* setting : {"enable_mergejoin", "enable_seqscan"})
    out.push_back(fmt::format("SET LOCAL {} = off", setting));
}

// A row that would not change is left alone, which spares its indexes and the log.
void Upsert(const LoadPlan& plan, const Place& place, const std::string& stage, Statements& out) {
  const bool merges = place.server_version >= kFirstWithMerge;
  const ColumnLists columns(plan);
  const std::string incoming = merges ? "s.{0}" : "excluded.{0}";
  const std::string assignments = columns.Rest("{0} = " + incoming);
  // This operator compares bytes, so it serves every type, and tells 1.0 from 1.00.
  const std::string differs = fmt::format("ROW({})::record *<> ROW({})::record",
                                          columns.Rest("t.{0}"), columns.Rest(incoming));
  const std::string update = "UPDATE SET " + assignments;
  const std::string in_order = fmt::format("{} ORDER BY {}", stage, columns.Key());
  if (!merges) {
    out.push_back(fmt::format("{} ON CONFLICT ({}) DO {}", InsertFrom(plan, place, in_order),
                              columns.Key(),
                              assignments.empty() ? "NOTHING" : update + " WHERE " + differs));
    return;
  }
  out.push_back(fmt::format("ANALYZE {} ({})", stage, columns.Key()));
  SteerPlanner(plan, *place.anatomy, out);
  out.push_back(fmt::format(
      "MERGE INTO {}{} t USING (SELECT * FROM {}) s ON {}{} "
      "WHEN NOT MATCHED THEN INSERT ({}) OVERRIDING SYSTEM VALUE VALUES ({})",
      place.anatomy->partitioned ? "" : "ONLY ", place.Table(), in_order, columns.KeysMatch(),
      assignments.empty() ? "" : fmt::format(" WHEN MATCHED AND {} THEN {}", differs, update),
      columns.All(), columns.All("s.{0}")));
}

}  // namespace

Script InPlaceScript(const LoadPlan& plan, const Place& place) {
  Script script = {.copy_into = place.Table()};
  if (!place.anatomy) {
    script.prepare = {fmt::format("CREATE TABLE {} ({})", place.Table(), Definitions(plan))};
    script.may_freeze = true;
    if (!plan.table.primary_key.empty()) script.finish = {AddPrimaryKey(plan, place)};
    return script;
  }
  const Anatomy& anatomy = *place.anatomy;
  Statements afterwards;
  if (plan.mode == LoadMode::kTruncate) {
    // Tables that inherit from it keep their rows.
    const std::string only = (anatomy.partitioned ? "" : "ONLY ") + place.Table();
    script.lock_first = only;
    PutIndexesOff(place, script, afterwards);
    LiftForeignKeys(anatomy, script, afterwards);
    // After TRUNCATE an earlier snapshot sees only frozen rows, which partitions cannot be given.
    // There it is just tried, as it refuses any foreign key that is left and that could cascade.
    script.deletes = anatomy.partitioned;
    script.may_freeze = !script.deletes;
    script.prepare.push_back(
        script.deletes
            ? fmt::format("SAVEPOINT tarn; TRUNCATE {0}; ROLLBACK TO tarn; DELETE FROM {0}", only)
            : "TRUNCATE " + only);
  }
  // COPY knows no policies.
  if (plan.mode == LoadMode::kUpsert || anatomy.applies_policies) {
    const std::string stage = script.copy_into = "pg_temp." + place.twin;
    script.prepare.push_back(
        fmt::format("CREATE TEMPORARY TABLE {} ({}) ON COMMIT DROP", stage, Definitions(plan)));
    script.may_freeze = false;
    if (plan.mode == LoadMode::kUpsert) {
      Upsert(plan, place, stage, script.finish);
    } else {
      script.finish = {InsertFrom(plan, place, stage)};
    }
  }
  // A table with checks still to come cannot be altered.
  if (!afterwards.empty()) script.finish.emplace_back("SET CONSTRAINTS ALL IMMEDIATE");
  script.finish.insert(script.finish.end(), afterwards.begin(), afterwards.end());
  return script;
}

}  // namespace tarn::postgres
