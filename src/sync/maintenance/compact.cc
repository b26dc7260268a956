#include <algorithm>
#include <utility>

#include "lake/rewrite.h"
#include "sync/maintenance/maintained_table.h"
#include "sync/maintenance/maintenance.h"

namespace tarn {
namespace {

// Nullopt if there is nothing to merge.
std::optional<TableChange> Merged(HeldTable& table) {
  if (!table.exists()) return std::nullopt;
  std::vector<EditedFile> files;
  for (const DataFile& file : table.files()) files.push_back({.file = file});
  TableChange change = NoChange(table, "compact");
  change.files = RewriteFiles(table.stage(), FormatOf(change.version, table.layout()),
                              std::move(files), Merging::kAll);
  if (std::ranges::count(change.files, 0, &DataFile::id) == 0) return std::nullopt;
  return change;
}

}  // namespace

MaintenanceReport CompactTable(Lake& lake, const std::string& table,
                               std::optional<std::chrono::microseconds> keep) {
  MaintainedTable held(lake, table);
  MaintenanceReport report = {.before = *held.table.version()};
  const auto expire = [&] {
    for (HeldTable* each : held.Both()) {
      const HeldTable::Expired expired = each->Expire(keep);
      if (each == &held.table) report.expired_versions += expired.versions;
      report.freed_bytes += expired.bytes;
    }
  };

  // On a full disk, merging needs the space that this frees.
  expire();
  std::vector<HeldTable::Change> changes;
  lake.progress().Begin("compacting " + held.table.name(), 0);
  for (HeldTable* each : held.Both()) {
    if (auto next = Merged(*each)) changes.push_back({.table = each, .next = std::move(*next)});
  }
  if (!changes.empty()) {
    HeldTable::Commit(std::move(changes));
    expire();
  }
  report.after = held.table.version().value_or(report.before);
  return report;
}

}  // namespace tarn
