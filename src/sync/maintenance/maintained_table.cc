#include "sync/maintenance/maintained_table.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "lake/positions.h"
#include "sync/state/checkpoint.h"
#include "sync/table_options.h"

namespace tarn {
namespace {

// Asked before the lock too, so that a misspelt name leaves no lock file behind.
std::string Known(Lake& lake, const std::string& name) {
  const CatalogWriter& catalog = lake.catalog();
  if (catalog.Current(name)) return name;
  std::vector<std::string> names;
  for (const TableVersion& version : catalog.History(std::nullopt)) {
    if (!version.end_snapshot) names.push_back(version.name);
  }
  throw Error(ErrorKind::kLake,
              fmt::format("the lake has no table '{}', or it was dropped and has expired", name))
      .WithHint(SuggestName(name, names, "tables"));
}

}  // namespace

MaintainedTable::MaintainedTable(Lake& lake, const std::string& name, bool only_looks)
    : table(lake, Known(lake, name)) {
  Known(lake, name);
  const std::optional<TableVersion> other = lake.catalog().Current(RejectsName(name));
  if (other && EqualsIgnoringCase(OwnerOfRejects(*other), name)) rejects.emplace(lake, other->name);
  if (only_looks) return;
  for (HeldTable* each : Both()) each->MendThoroughly();
}

std::vector<HeldTable*> MaintainedTable::Both() {
  if (rejects) return {&table, &*rejects};
  return {&table};
}

void MaintainedTable::RefuseIfRejects(std::string_view action) const {
  const std::string owner = OwnerOfRejects(*table.version());
  if (owner.empty()) return;
  throw Error(ErrorKind::kLake,
              fmt::format("table '{}' holds the bad rows of '{}'", table.name(), owner))
      .WithHint(fmt::format("{} '{}', and it follows", action, owner));
}

TableChange NoChange(const HeldTable& table, std::string operation) {
  TableChange change = {.version = *table.version(), .files = table.files()};
  if (table.exists()) change.layout = table.layout();
  change.version.operation = std::move(operation);
  change.version.rows_added = change.version.rows_removed = 0;
  return change;
}

TableChange Removal(const HeldTable& table) {
  TableChange change = {.version = *table.version(), .health = TableHealth()};
  change.version.operation = "drop";
  change.version.rows_added = 0;
  change.version.rows_removed = change.version.rows;
  return change;
}

void NoteRowsOnlyInLake(std::span<const DataFile> files, std::vector<std::string>& notes) {
  int64_t rows = 0;
  for (const DataFile& file : files) rows += CountOnlyInLake(file);
  if (rows == 0) return;
  notes.push_back(fmt::format("The replaced snapshot holds {} that no source has any more.",
                              FormatCount(rows, "row")));
}

std::string OwnerOfRejects(const TableVersion& version) {
  return Definition::FromJson(version.definition).rejects_of;
}

FileFormat FormatOf(const TableVersion& version, TableLayout layout) {
  const Definition definition = Definition::FromJson(version.definition);
  return {std::move(layout), TableOptions::Parse(definition.settings).compression};
}

void VoidFingerprints(TableVersion& version) {
  if (!OwnerOfRejects(version).empty()) return;
  Checkpoint checkpoint = Checkpoint::FromJson(version.checkpoint);
  for (auto& [id, shard] : checkpoint.shards) {
    shard.meaning.clear();
    shard.ranges.clear();
  }
  version.checkpoint = checkpoint.ToJson();
}

}  // namespace tarn
