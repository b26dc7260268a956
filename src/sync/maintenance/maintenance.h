#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "lake/lake.h"
#include "sync/definition.h"

// The commands that change a table without reading new rows. Each takes the table's lock (kBusy),
// is all or nothing, and does the same to the table's rejects.
namespace tarn {

struct MaintenanceReport {
  TableVersion before;
  TableVersion after;
  int64_t expired_versions = 0;
  int64_t freed_bytes = 0;
  int64_t erased_rows = 0;  // In the current version.
  int64_t erased_from_versions = 0;
  std::vector<std::string> notes;  // Sentences.
};

// Adds a version equal to the one at `snapshot`, and pauses the table. It can undo a drop. The
// definition goes back too, except that a table which keeps deleted rows goes on keeping them.
MaintenanceReport RestoreTable(Lake& lake, const std::string& table, int64_t snapshot);

// The files stay until the versions that list them expire.
MaintenanceReport DropTable(Lake& lake, const std::string& table);
// Removes the rows of the shards that have these constants, and forgets their sources.
MaintenanceReport DropShard(Lake& lake, const std::string& table, const Constants& constants);

// Merges each partition's files, and expires the versions replaced more than `keep` ago. It also
// serves a dropped table.
MaintenanceReport CompactTable(Lake& lake, const std::string& table,
                               std::optional<std::chrono::microseconds> keep);

// Removes the rows for which the SQL `condition` holds from every version, for good. Throws kData
// while a source still holds one, and kQuery unless the condition suits every version's columns.
// Under `dry_run` it only counts them.
MaintenanceReport EraseRows(Lake& lake, const std::string& table, const std::string& condition,
                            bool dry_run = false);

}  // namespace tarn
