#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "sync/maintenance/maintained_table.h"
#include "sync/maintenance/maintenance.h"
#include "sync/state/checkpoint.h"
#include "sync/tracking/log_upkeep.h"

namespace tarn {
namespace {

void RequireDroppable(const MaintainedTable& held) {
  const std::string& name = held.table.name();
  if (!held.table.exists()) {
    throw Error(ErrorKind::kLake, fmt::format("table '{}' is dropped already", name))
        .WithHint(fmt::format("`tarn compact {} --keep 0` frees its space", ShellWord(name)));
  }
  held.RefuseIfRejects("drop");
}

bool HasConstants(const Shard& shard, const Constants& wanted) {
  return std::ranges::all_of(wanted, [&](const auto& constant) {
    return std::ranges::any_of(shard.constants, [&](const auto& own) {
      return EqualsIgnoringCase(own.first, constant.first) && own.second == constant.second;
    });
  });
}

// The ids of the shards that have the constants: some, but not all.
std::set<std::string> PickShards(const std::string& table, const Checkpoint& checkpoint,
                                 const Constants& constants) {
  std::set<std::string> ids;
  std::vector<std::string> labels;
  for (const auto& [id, read] : checkpoint.shards) {
    if (HasConstants(read.shard, constants)) ids.insert(id);
    if (!read.shard.constants.empty()) labels.push_back(read.shard.Label());
  }
  const std::string label = Shard{.constants = constants}.Label();
  if (ids.empty()) {
    throw Error(ErrorKind::kLake, fmt::format("table '{}' has no shard {}", table, label))
        .WithHint(labels.empty() ? "it has a single source; a partition is not a shard"
                                 : "its shards are: " + Join(labels, "; "));
  }
  if (ids.size() == checkpoint.shards.size()) {
    throw Error(ErrorKind::kLake, fmt::format("table '{}' has no shard but {}", table, label))
        .WithHint("leave out --shard to drop the whole table");
  }
  return ids;
}

TableChange WithoutShards(const HeldTable& table, const std::set<std::string>& ids) {
  TableChange change = NoChange(table, "drop");
  std::erase_if(change.files, [&](const DataFile& file) { return ids.contains(file.shard); });
  change.version.rows_removed = change.version.rows;
  for (const DataFile& file : change.files) *change.version.rows_removed -= file.rows;
  return change;
}

// A pattern stays as long as one of its shards does.
void ForgetShards(const std::set<std::string>& ids, Checkpoint checkpoint, TableVersion& version,
                  std::vector<std::string>& notes) {
  std::vector<Shard> gone;
  for (const std::string& id : ids) gone.push_back(checkpoint.shards.extract(id).mapped().shard);
  Definition definition = Definition::FromJson(version.definition);
  for (const Shard& shard : gone) {
    const auto is_sibling = [&](const auto& other) {
      return other.second.shard.spec == shard.spec;
    };
    if (std::ranges::none_of(checkpoint.shards, is_sibling)) {
      std::erase(definition.sources, shard.spec);
    } else if (PathExists(shard.address)) {
      notes.push_back(
          fmt::format("The next sync reads '{}' again, unless you move it away.", shard.address));
    }
  }
  version.definition = definition.ToJson();
  version.checkpoint = checkpoint.ToJson();
}

}  // namespace

MaintenanceReport DropTable(Lake& lake, const std::string& table) {
  MaintainedTable held(lake, table);
  RequireDroppable(held);
  MaintenanceReport report = {.before = *held.table.version()};
  NoteRowsOnlyInLake(held.table.files(), report.notes);

  std::vector<HeldTable::Change> changes;
  for (HeldTable* each : held.Both()) {
    if (each->exists()) changes.push_back({.table = each, .next = Removal(*each)});
  }
  SourcePool pool(lake.resources());
  LeaveLogs(lake, pool, report.before, [](const ShardCheckpoint&) { return true; }, report.notes);
  HeldTable::Commit(std::move(changes));
  report.after = *held.table.version();
  return report;
}

MaintenanceReport DropShard(Lake& lake, const std::string& table, const Constants& constants) {
  MaintainedTable held(lake, table);
  RequireDroppable(held);
  MaintenanceReport report = {.before = *held.table.version()};
  const Checkpoint checkpoint = Checkpoint::FromJson(report.before.checkpoint);
  const std::set<std::string> ids = PickShards(report.before.name, checkpoint, constants);

  std::vector<DataFile> leaving = held.table.files();
  std::erase_if(leaving, [&](const DataFile& file) { return !ids.contains(file.shard); });
  NoteRowsOnlyInLake(leaving, report.notes);

  std::vector<HeldTable::Change> changes;
  for (HeldTable* each : held.Both()) {
    if (each->exists()) changes.push_back({.table = each, .next = WithoutShards(*each, ids)});
  }
  ForgetShards(ids, checkpoint, changes.front().next.version, report.notes);
  SourcePool pool(lake.resources());
  LeaveLogs(
      lake, pool, report.before,
      [&](const ShardCheckpoint& shard) { return ids.contains(shard.shard.Id()); }, report.notes);
  HeldTable::Commit(std::move(changes));
  report.after = *held.table.version();
  return report;
}

}  // namespace tarn
