#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lake/held_table.h"
#include "sync/plan/target.h"
#include "sync/rows/rejects.h"
#include "sync/state/recorded_table.h"

// What the sync of a database's table and that of a stream have in common.
namespace tarn {

// If the table is paused, says so in `report` and returns true.
bool SkipsPaused(const Target& target, const TableHealth& health, SyncReport& report);

// Looks the table up without a lock, and fills in what `report` says of it as it stands.
std::optional<RecordedTable> RecordedForPreview(Lake& lake, const Target& target,
                                                SyncReport& report);

// Throws kData if deleting so many of `rows` is more than --max-delete allows.
void CheckDeletions(const TableOptions& options, int64_t deleted, int64_t rows);

void NoteLayoutChanges(const TableLayout& before, const TableLayout& after,
                       std::vector<std::string>& notes);
// Counts those of `files` that are new, and warns of folders that other tools would misread.
void NoteFiles(const HeldTable& table, std::span<const DataFile> files, bool new_format,
               SyncReport& report);
void NoteBadRows(const Rejects& rejects, SyncReport& report);

// REQUIRES: `next` has a health.
void CommitWithRejects(HeldTable& table, TableChange next,
                       std::optional<HeldTable::Change> rejects);

}  // namespace tarn
