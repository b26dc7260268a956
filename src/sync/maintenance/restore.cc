#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "sync/maintenance/maintained_table.h"
#include "sync/maintenance/maintenance.h"
#include "sync/table_options.h"

namespace tarn {
namespace {

TableChange ChangeTo(const Catalog& catalog, const TableVersion& old) {
  TableChange change = {.version = old, .layout = catalog.Layout(old), .files = catalog.Files(old)};
  change.version.operation = "restore";
  change.version.rows_added = change.version.rows_removed = std::nullopt;
  return change;
}

// Without this, the sync after a restore would delete the very rows that were brought back.
bool CarryKeepDeleted(const TableVersion& current, TableVersion& restored) {
  const Settings now = Definition::FromJson(current.definition).settings;
  Definition then = Definition::FromJson(restored.definition);
  if (!TableOptions::Parse(now).keep_deleted || TableOptions::Parse(then.settings).keep_deleted) {
    return false;
  }
  for (const char* name : {"keep_deleted", "key"}) {
    if (now.contains(name)) then.settings[name] = now.at(name);
  }
  restored.definition = then.ToJson();
  return true;
}

std::optional<TableVersion> RejectsAt(const Catalog& catalog, const HeldTable& rejects,
                                      int64_t snapshot) {
  for (TableVersion& version : catalog.History(rejects.name())) {
    const bool covers =
        version.snapshot <= snapshot && (!version.end_snapshot || snapshot < *version.end_snapshot);
    if (covers && !version.dropped() && !OwnerOfRejects(version).empty()) return std::move(version);
  }
  return std::nullopt;
}

}  // namespace

MaintenanceReport RestoreTable(Lake& lake, const std::string& table, int64_t snapshot) {
  MaintainedTable held(lake, table);
  held.RefuseIfRejects("restore");
  const Catalog& catalog = lake.catalog();
  const TableVersion old = catalog.Table(table, catalog.Pin(snapshot).snapshot);
  MaintenanceReport report = {.before = *held.table.version()};

  TableChange next = ChangeTo(catalog, old);
  next.health = catalog.Health(table);
  next.health->paused = true;
  next.health->stamps.clear();
  if (CarryKeepDeleted(report.before, next.version)) {
    report.notes.emplace_back("It goes on keeping deleted rows, which it did not do then.");
  }
  if (report.before.snapshot != old.snapshot) NoteRowsOnlyInLake(held.table.files(), report.notes);

  // The old fingerprints may vouch for rows that were erased since, or for expired bad rows.
  const auto old_rejects =
      held.rejects ? RejectsAt(catalog, *held.rejects, snapshot) : std::nullopt;
  const bool kept_bad_rows =
      TableOptions::Parse(Definition::FromJson(old.definition).settings).keep_bad_rows;
  if (catalog.EraseCount() > 0 || (kept_bad_rows && !old_rejects)) VoidFingerprints(next.version);

  std::vector<HeldTable::Change> changes = {{.table = &held.table, .next = std::move(next)}};
  if (old_rejects) {
    changes.push_back({.table = &*held.rejects, .next = ChangeTo(catalog, *old_rejects)});
  } else if (held.rejects && held.rejects->exists()) {
    changes.push_back({.table = &*held.rejects, .next = Removal(*held.rejects)});
  }
  HeldTable::Commit(std::move(changes));
  report.after = *held.table.version();
  return report;
}

}  // namespace tarn
