#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/file_index.h"
#include "connectors/registry.h"
#include "lake/gather.h"
#include "lake/partition_writer.h"
#include "sync/maintenance/maintained_table.h"
#include "sync/maintenance/maintenance.h"
#include "sync/maintenance/row_condition.h"
#include "sync/source_rows.h"
#include "sync/table_options.h"

namespace tarn {
namespace {

// The versions of a table that share a layout, and the rows that their files must lose.
struct Era {
  std::vector<TableVersion> versions;  // Newest first.
  TableLayout layout;
  std::vector<DataFile> files;  // Each once, unless it is known not to match.
  std::vector<EditedFile> matches;

  const TableVersion& newest() const { return versions.front(); }
};

// Newest first.
std::vector<Era> ErasOf(const Catalog& catalog, const std::string& table) {
  std::vector<TableVersion> history = catalog.History(table);
  std::vector<Era> eras;
  for (TableVersion& version : std::views::reverse(history)) {
    if (version.dropped()) continue;
    if (eras.empty() || eras.back().newest().table_id != version.table_id) {
      eras.push_back({.layout = catalog.Layout(version), .files = catalog.Files(version)});
    } else {
      const FileIndex index(catalog, version);
      std::ranges::move(index.Files(index.NotIn(eras.back().versions.back())),
                        std::back_inserter(eras.back().files));
    }
    eras.back().versions.push_back(std::move(version));
  }
  return eras;
}

// To pass over a version that lacks a column would leave its rows behind.
void FindMatches(const Catalog& catalog, RowCondition& condition, std::vector<Era>& eras) {
  for (Era& era : eras) {
    try {
      // Older versions add few files, which are all read.
      const FileIndex::Ids spared =
          condition.RulesOut(FileIndex(catalog, era.newest()), era.layout);
      std::erase_if(era.files, [&](const DataFile& file) {
        return std::ranges::binary_search(spared, file.id);
      });
      era.matches =
          condition.Matches(catalog.paths().Data(era.newest().name), era.layout, era.files);
    } catch (Error& error) {
      if (error.kind() != ErrorKind::kQuery) throw;
      if (&era == &eras.front()) {
        if (!error.hint().empty()) throw;
        throw std::move(error).WithHint("--where takes DuckDB's SQL, with text in single quotes");
      }
      error.AddContext(fmt::format("snapshot {} has other columns", era.newest().snapshot));
      throw std::move(error).WithHint(fmt::format(
          "name columns that every snapshot has, or first run `tarn compact {} --keep 0`",
          ShellWord(era.newest().name)));
    }
  }
}

struct Tally {
  int64_t current_rows = 0;
  int64_t versions = 0;
};

Tally Count(const Catalog& catalog, const HeldTable& table, const std::vector<Era>& eras) {
  Tally tally;
  std::map<int64_t, int64_t> removed;
  for (const Era& era : eras) {
    FileIndex::Ids ids;
    for (const EditedFile& match : era.matches) {
      ids.push_back(match.file.id);
      removed[match.file.id] = match.RemovedRows();
    }
    tally.versions += std::ranges::count_if(era.versions, [&](const TableVersion& version) {
      return !FileIndex(catalog, version).Outlines(ids).empty();
    });
  }
  for (const DataFile& file : table.files()) tally.current_rows += removed[file.id];
  return tally;
}

// DuckDB reads the source's rows from staged files, which no commit will list.
SourceFindings CheckShard(HeldTable& table, const Shard& shard, RowCondition& condition,
                          bool skips_synced, Progress& progress) {
  Stage& stage = table.stage();
  const FileFormat format({.columns = table.layout().columns}, {});
  std::vector<PartitionWriter> writers;
  const auto start = [&] {
    progress.Begin("checking " + shard.address, 0);
    writers.clear();
    for (int i = 0; i < stage.resources.threads; ++i)
      writers.emplace_back(stage, format, FilePlace());
  };
  const auto copy = [&](const std::shared_ptr<arrow::RecordBatch>& batch, int worker) {
    if (batch->num_rows() == 0) return;
    RowRuns rows;
    rows.Append(Rows{.values = batch, .positions = std::vector<Position>(batch->num_rows())});
    writers[worker].Append(EncodeRowGroup(format, rows), {});
    progress.Advance(0, batch->num_rows());
  };
  start();
  SourcePool sources(stage.resources);
  SourceFindings findings =
      ReadSourceRows(*table.version(), table.layout(), shard, stage.resources, sources, copy, start,
                     skips_synced ? stage.positions_folder : "");

  std::vector<DataFile> files;
  for (PartitionWriter& writer : writers)
    std::ranges::move(writer.Finish(), std::back_inserter(files));
  int64_t held = 0;
  for (const EditedFile& match : condition.Matches(stage.data_folder, format.layout(), files)) {
    held += match.RemovedRows();
  }
  if (held > 0) {
    throw Error(ErrorKind::kData,
                fmt::format("the source '{}' still holds {} of table '{}'", shard.address,
                            FormatCount(held, "such row"), table.name()))
        .WithHint("delete them there first, or the next sync would bring them back");
  }
  for (const DataFile& file : files) stage.file_system.RemoveFile(stage.PathOf(file.path));
  return findings;
}

// Whether any of the table's present rows that match came from a source that may still have it.
bool MatchesSyncedRow(HeldTable& table, const Era& newest) {
  for (const EditedFile& match : newest.matches) {
    if (FindUnchanged(table.files(), match.file) == nullptr) continue;
    for (const Piece& piece : PiecesOf(match)) {
      if (piece.edits == nullptr) continue;
      const std::vector<Position> rest = ApplyEdits(table.stage(), piece).positions;
      const int64_t synced = std::ssize(rest) - std::ranges::count(rest, kOnlyInLake);
      if (synced < piece.positions.rows - piece.positions.only_in_lake) return true;
    }
  }
  return false;
}

// Returns whether they hold bad rows.
bool CheckSources(Lake& lake, MaintainedTable& held, RowCondition& condition, bool skips_synced,
                  std::vector<std::string>& notes) {
  bool has_bad_rows = false;
  for (const Shard& shard : ShardsOf(*held.table.version())) {
    // Rows may outlive their source, and must be erasable then too.
    if (IsMissing(shard.address)) {
      notes.push_back(
          fmt::format("The source '{}' is missing. If it returns with such rows, a sync "
                      "will bring them back.",
                      shard.address));
      continue;
    }
    SourceFindings findings =
        CheckShard(held.table, shard, condition, skips_synced, lake.progress());
    // Bad rows are judged by their copies, which must therefore be there.
    int64_t copies = 0;
    for (const DataFile& file : held.rejects ? held.rejects->files() : std::vector<DataFile>()) {
      if (file.shard == shard.Id()) copies += file.rows;
    }
    has_bad_rows = has_bad_rows || findings.bad_rows > 0;
    if (findings.bad_rows > copies) findings.problems.emplace_back("It has new bad rows.");
    if (findings.problems.empty()) continue;
    throw Error(ErrorKind::kData,
                fmt::format("cannot tell whether the source '{}' holds such rows: {}",
                            shard.address, findings.problems.front()))
        .WithHint("sync the table first");
  }
  return has_bad_rows;
}

// A file keeps its id, so that every version that lists it gets what is left of it.
TableChange Erasure(HeldTable& table, const std::vector<Era>& eras) {
  TableChange change = NoChange(table, "erase");
  // A restore lists a file again under another id.
  std::map<std::pair<std::string, std::string>, DataFile> rewritten;
  std::map<int64_t, size_t> index_of;
  for (const Era& era : eras) {
    const FileFormat format = FormatOf(era.newest(), era.layout);
    for (const EditedFile& match : era.matches) {
      const auto [rest, is_new] = rewritten.try_emplace({match.file.path, match.file.positions});
      if (is_new) {
        std::vector<DataFile> files = RewriteFiles(table.stage(), format, {match}, Merging::kNone);
        if (files.size() > 1) {
          throw Error(ErrorKind::kLake,
                      fmt::format("'{}' grew too large for one file", match.file.path))
              .WithHint("run `tarn sync --full` and `tarn compact --keep 0`, then erase again");
        }
        if (!files.empty()) rest->second = std::move(files.front());
      }
      index_of[match.file.id] = change.erased.size();
      change.erased.emplace_back(rest->second).id = match.file.id;
    }
  }
  for (DataFile& file : change.files) {
    if (!index_of.contains(file.id)) continue;
    const DataFile& rest = change.erased[index_of[file.id]];
    *change.version.rows_removed += file.rows - rest.rows;
    file = rest;
    file.stats.clear();
  }
  std::erase_if(change.files, [](const DataFile& file) { return file.rows == 0; });
  // A source that is put back from a backup must not pass for unchanged.
  if (change.version.rows_removed > 0) VoidFingerprints(change.version);
  return change;
}

// The last error may quote an erased row.
TableHealth WithoutValues(TableHealth health) {
  health.error = health.failed_at ? "an erase has since removed the message" : "";
  health.stamps.clear();
  return health;
}

}  // namespace

MaintenanceReport EraseRows(Lake& lake, const std::string& table, const std::string& condition,
                            bool dry_run) {
  MaintainedTable held(lake, table, /*only_looks=*/dry_run);
  const std::string name = held.table.name();
  MaintenanceReport report = {.before = *held.table.version(), .after = *held.table.version()};

  lake.progress().Begin("searching " + name, 0);
  RowCondition matcher(lake.resources(), name, condition);
  std::vector<Era> eras = ErasOf(lake.catalog(), name);
  FindMatches(lake.catalog(), matcher, eras);
  const Tally tally = Count(lake.catalog(), held.table, eras);
  report.erased_rows = tally.current_rows;
  report.erased_from_versions = tally.versions;

  std::vector<Era> rejects_eras;
  Tally bad = OwnerOfRejects(report.before).empty() ? Tally() : tally;
  if (held.rejects && !eras.empty()) {
    rejects_eras = ErasOf(lake.catalog(), held.rejects->name());
    for (Era& era : rejects_eras) {
      era.matches = matcher.MatchesInRejects(lake.paths().Data(held.rejects->name()), era.layout,
                                             era.files, eras.front().layout);
    }
    bad = Count(lake.catalog(), *held.rejects, rejects_eras);
    if (bad.versions > 0) {
      report.notes.push_back(fmt::format("{} has such rows in {}.", held.rejects->name(),
                                         FormatCount(bad.versions, "snapshot")));
    }
  }
  const auto check_sources = [&] {
    return held.table.exists() && OwnerOfRejects(report.before).empty() &&
           CheckSources(lake, held, matcher, !MatchesSyncedRow(held.table, eras.front()),
                        report.notes);
  };
  // A stream's bad rows stay in the lake when it loses them.
  const bool is_stream = IsStream(Definition::FromJson(report.before.definition));
  if ((!is_stream || check_sources()) && bad.current_rows > 0) {
    throw Error(ErrorKind::kData,
                fmt::format("at the last sync, the source held {} among its bad rows",
                            FormatCount(bad.current_rows, "such row")))
        .WithHint("delete them from the source, sync, and erase again");
  }
  if (!is_stream) check_sources();
  if (dry_run) return report;

  lake.progress().Begin("erasing from " + name, 0);
  std::vector<HeldTable::Change> changes;
  if (tally.versions > 0)
    changes.push_back({.table = &held.table, .next = Erasure(held.table, eras)});
  if (!rejects_eras.empty() && bad.versions > 0) {
    changes.push_back({.table = &*held.rejects, .next = Erasure(*held.rejects, rejects_eras)});
  }
  for (auto& [each, next] : changes)
    next.health = WithoutValues(lake.catalog().Health(each->name()));
  if (!changes.empty()) HeldTable::Commit(std::move(changes));
  report.after = *held.table.version();
  return report;
}

}  // namespace tarn
