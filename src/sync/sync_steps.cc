#include "sync/sync_steps.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "lake/partition_folders.h"

namespace tarn {

bool SkipsPaused(const Target& target, const TableHealth& health, SyncReport& report) {
  if (!health.paused || target.resume) return false;
  report.outcome = SyncOutcome::kSkipped;
  report.notes.push_back(
      fmt::format("it was restored, and stays paused until `tarn sync --table {} --resume`",
                  ShellWord(report.table)));
  return true;
}

std::optional<RecordedTable> RecordedForPreview(Lake& lake, const Target& target,
                                                SyncReport& report) {
  if (!lake.Exists()) return std::nullopt;
  const CatalogWriter& catalog = lake.catalog();
  report.version = catalog.FindTable(target.name, catalog.Pin().snapshot);
  if (!report.version) return std::nullopt;
  report.table = report.version->name;
  SkipsPaused(target, catalog.Health(report.table), report);
  return RecordedTable(*report.version, catalog.Layout(*report.version),
                       catalog.Files(*report.version));
}

void CheckDeletions(const TableOptions& options, int64_t deleted, int64_t rows) {
  if (!options.max_delete_percent || options.keep_deleted || rows == 0) return;
  const double percent = 100 * static_cast<double>(deleted) / static_cast<double>(rows);
  if (percent <= *options.max_delete_percent) return;
  throw Error(ErrorKind::kData,
              fmt::format("the sync would delete {} of {} ({:.3g}%), more than --max-delete {}%",
                          FormatCount(deleted), FormatCount(rows, "row"), percent,
                          *options.max_delete_percent))
      .WithHint(
          "check the source; if the rows are meant to go, raise --max-delete, and lower it again "
          "afterwards");
}

void NoteLayoutChanges(const TableLayout& before, const TableLayout& after,
                       std::vector<std::string>& notes) {
  if (before == after) return;
  for (const Column& column : after.columns) {
    const std::optional<size_t> old = before.Find(column.name);
    if (!old) {
      notes.push_back(fmt::format("column '{}' is new, as {}", column.name, column.type.SqlName()));
    } else if (const DataType& type = before.columns[*old].type; type != column.type) {
      notes.push_back(fmt::format("column '{}' was {} and is now {}", column.name, type.SqlName(),
                                  column.type.SqlName()));
    }
  }
  for (const Column& column : before.columns) {
    if (!after.Find(column.name)) notes.push_back(fmt::format("column '{}' is gone", column.name));
  }
}

void NoteFiles(const HeldTable& table, std::span<const DataFile> files, bool new_format,
               SyncReport& report) {
  for (const DataFile& file : files) {
    report.files_written += file.id == 0 ? 1 : 0;
    report.bytes_written += file.id == 0 ? file.bytes : 0;
  }
  if (!new_format && !PartitionWarnings(table.layout(), table.files()).empty()) return;
  std::ranges::move(PartitionWarnings(report.layout, files), std::back_inserter(report.notes));
}

void NoteBadRows(const Rejects& rejects, SyncReport& report) {
  if (report.bad_rows == 0) return;
  report.notes.push_back(fmt::format("{} went to '{}', which now has {}",
                                     FormatCount(report.bad_rows, "bad row"),
                                     RejectsName(report.table), FormatCount(rejects.total())));
  if (!rejects.example().empty()) report.notes.push_back("one is " + rejects.example());
}

void CommitWithRejects(HeldTable& table, TableChange next,
                       std::optional<HeldTable::Change> rejects) {
  if (rejects) rejects->next.health = {.synced_at = next.health->synced_at};
  std::vector<HeldTable::Change> changes;
  changes.push_back({.table = &table, .next = std::move(next)});
  if (rejects) changes.push_back(std::move(*rejects));
  HeldTable::Commit(std::move(changes));
}

}  // namespace tarn
