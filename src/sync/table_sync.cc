#include "sync/table_sync.h"

#include <algorithm>
#include <utility>

#include "base/calendar.h"
#include "lake/draft.h"
#include "lake/held_table.h"
#include "sync/plan/exclusions.h"
#include "sync/rows/file_changes.h"
#include "sync/sync_steps.h"
#include "sync/table_update.h"
#include "sync/tracking/log_upkeep.h"

namespace tarn {
namespace {

void Mend(HeldTable& table, bool full) {
  try {
    full ? table.MendThoroughly() : table.Mend();
  } catch (const Error& error) {
    // A stored file may be lost. --full needs none, and its commit checks the tree again.
    if (!full || error.kind() != ErrorKind::kIo) throw;
  }
}

StagedTable StageTable(Lake& lake, HeldTable& table, Blueprint& blueprint, Rejects& rejects,
                       Trackers& trackers, const std::string& stamps) {
  constexpr int kMostAttempts = 12;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    try {
      return TableUpdate(lake, table, blueprint, rejects, trackers, stamps).Run();
    } catch (const TypeMisfit&) {
      lake.progress().Begin(table.name() + ": choosing types", 0);
      blueprint.Describe(true);
    } catch (const SchemaMoved&) {
      blueprint.Describe(false);
    } catch (const LayoutMoved&) {
      blueprint.readers().Close();
    } catch (const Error& error) {
      // A full disk needs the space more than the next run needs a start.
      if (error.kind() == ErrorKind::kIo) ForgetDrafts(table.stage());
      throw;
    }
    ForgetDrafts(table.stage());
    Mend(table, blueprint.full());
  }
  throw Error(ErrorKind::kSource, "the source's columns keep changing while it is read")
      .WithHint("sync again when its migration has finished");
}

// A day that has passed without dropping a file needs no commit.
bool NeedsCommit(const HeldTable& table, const Blueprint& blueprint, const StagedTable& staged) {
  const RecordedTable* recorded = blueprint.recorded();
  return !blueprint.KeepsFormat() || blueprint.definition() != recorded->definition ||
         staged.checkpoint.shards != recorded->checkpoint.shards ||
         staged.checkpoint.key != recorded->checkpoint.key ||
         !SameFiles(staged.files, table.files());
}

void Describe(const HeldTable& table, const Blueprint& blueprint, const StagedTable& staged,
              SyncReport& report) {
  report.layout = blueprint.layout();
  report.sources = blueprint.Addresses();
  report.notes = blueprint.Notes();
  report.notes.insert(report.notes.end(), staged.notes.begin(), staged.notes.end());
  const bool keeps_files = blueprint.KeepsFormat() && staged.files.size() == table.files().size() &&
                           std::ranges::count(staged.files, 0, &DataFile::id) == 0;
  if (!table.exists()) {
    report.outcome = SyncOutcome::kCreated;
  } else if (keeps_files) {
    report.outcome = SyncOutcome::kUnchanged;
  } else {
    report.outcome = staged.afresh ? SyncOutcome::kRebuilt : SyncOutcome::kUpdated;
  }
  if (report.outcome != SyncOutcome::kRebuilt) {
    report.rows_added = staged.rows_added;
    report.rows_removed = staged.rows_removed;
  }
  if (!keeps_files) NoteFiles(table, staged.files, !blueprint.KeepsFormat(), report);
}

bool ShardDiffers(Lake& lake, const std::string& table, Blueprint& blueprint,
                  const ShardCheckpoint& shard) {
  bool differs = true;
  blueprint.readers().ForShard(shard.shard, [&] {
    TableReader& reader = blueprint.readers().Open(shard.shard.Id());
    if (shard.meaning != MeaningOf(reader) || !shard.cursor.empty()) return;
    StoredRanges stored(lake.paths().Positions(table), shard.ranges,
                        MostRangesOf(reader, lake.resources()));
    const std::optional<std::vector<Range>> ranges = reader.Fingerprint(stored.Load());
    if (!ranges) return;
    const RangeDifference difference = RangeDifference::Of(*ranges, stored.Load());
    differs = !difference.changed.empty() || !difference.stale.empty();
  });
  return differs;
}

}  // namespace

std::optional<CatalogWriter::Outcome> SyncTable(Lake& lake, SourcePool& pool, const Target& target,
                                                SyncReport& report, const HandOver& hand_over) {
  auto held = std::make_unique<HeldTable>(lake, target.name);
  HeldTable& table = *held;
  report.table = table.name();
  const std::optional<TableVersion> before = table.exists() ? table.version() : std::nullopt;
  report.version = before;
  const TableHealth health = before ? lake.catalog().Health(table.name()) : TableHealth();
  Mend(table, target.full);
  if (before && SkipsPaused(target, health, report)) {
    LeaveLogs(lake, pool, *before, [](const ShardCheckpoint&) { return true; }, report.notes);
    return std::nullopt;
  }

  std::optional<RecordedTable> recorded;
  if (before) recorded.emplace(*before, table.layout(), table.files());
  Blueprint blueprint(pool, target, recorded ? &*recorded : nullptr);
  Rejects rejects(lake, table.name(), blueprint.options().keep_bad_rows);
  rejects.Mend();

  const int64_t start = Now();
  Trackers trackers(lake, pool, health);
  StagedTable staged = StageTable(lake, table, blueprint, rejects, trackers, health.stamps);
  CheckExclusions(lake, pool, blueprint);
  std::optional<HeldTable::Change> rejects_change = rejects.Finish();
  Describe(table, blueprint, staged, report);
  report.bad_rows = rejects.added();
  NoteBadRows(rejects, report);
  const TableHealth synced = {.synced_at = start,
                              .stamps = std::move(staged.stamps),
                              .log_progress = trackers.progress().ToJson(staged.checkpoint)};
  if (before && !rejects_change && !NeedsCommit(table, blueprint, staged)) {
    return CatalogWriter::Outcome{
        .name = table.name(), .snapshot = before->snapshot, .health = synced};
  }

  lake.progress().Begin(table.name() + ": committing", 0);
  const auto leaves_log = [&](const ShardCheckpoint& old) {
    const auto next = staged.checkpoint.shards.find(old.shard.Id());
    return next == staged.checkpoint.shards.end() || next->second.log_position.empty() ||
           next->second.shard.address != old.shard.address;
  };
  if (before) LeaveLogs(lake, pool, *before, leaves_log, report.notes);
  TableChange next = {.version = {.operation = "sync",
                                  .rows_added = report.rows_added,
                                  .rows_removed = report.rows_removed,
                                  .definition = blueprint.definition().ToJson(),
                                  .checkpoint = staged.checkpoint.ToJson()},
                      .layout = blueprint.layout(),
                      .files = std::move(staged.files),
                      .health = synced};
  // What waits must take little memory, and rejects and logs are held here until the commit.
  constexpr size_t kFewStats = 2048;
  if (hand_over && next.files.size() * next.layout->columns.size() <= kFewStats &&
      !rejects_change && !blueprint.options().keep_bad_rows && !blueprint.options().cdc) {
    hand_over(std::move(held), std::move(next));
    return std::nullopt;
  }
  CommitWithRejects(table, std::move(next), std::move(rejects_change));
  report.version = table.version();
  return std::nullopt;
}

void PreviewSync(Lake& lake, SourcePool& pool, const Target& target, SyncReport& report) {
  const std::optional<RecordedTable> recorded = RecordedForPreview(lake, target, report);
  if (report.outcome == SyncOutcome::kSkipped) return;
  Blueprint blueprint(pool, target, recorded ? &*recorded : nullptr);
  lake.progress().Begin(report.table + ": choosing types", 0);
  blueprint.Describe(true);
  if (!recorded) {
    report.outcome = SyncOutcome::kCreated;
  } else if (target.full || !blueprint.KeepsFormat()) {
    report.outcome = SyncOutcome::kRebuilt;
  } else {
    const bool differs = !blueprint.KeepsRows() ||
                         std::ranges::any_of(blueprint.checkpoint().shards, [&](auto& shard) {
                           return blueprint.Reads(shard.first) &&
                                  ShardDiffers(lake, report.table, blueprint, shard.second);
                         });
    report.outcome = differs ? SyncOutcome::kUpdated : SyncOutcome::kUnchanged;
  }
  blueprint.readers().Close();
  report.layout = blueprint.layout();
  report.sources = blueprint.Addresses();
  report.notes = blueprint.Notes();
}

}  // namespace tarn
