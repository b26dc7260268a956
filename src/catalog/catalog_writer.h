#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_system.h"
#include "catalog/catalog.h"

namespace tarn {

// The next version of one table.
struct TableChange {
  // Commit reads its name, operation, row counts of change, definition, checkpoint, view and empty
  // file.
  TableVersion version;
  std::optional<TableLayout> layout;  // Nullopt drops the table. A plain view's has no columns.
  std::vector<DataFile> files;        // All of them, new or not.
  // Files of any version, each with the id of the one that it replaces there, in the past too.
  // One without rows removes it.
  std::vector<DataFile> erased;
  std::optional<TableHealth> health;
  // All of the table's working files, if they change. Those with the id 0 are new.
  std::optional<std::vector<DataFile>> working_files;
  // The files of the latest version, in the order of their ids. HeldTable fills them in.
  std::span<const DataFile> files_before;
  bool begins_snapshot = false;  // It does not share that of the change before it.
};

struct StoredFile {
  std::string path;
  std::string positions;
};

// Changes a lake's catalog. Each call is one transaction, and durable when it returns. If it
// throws, the transaction may or may not have happened.
// REQUIRES: the caller holds the lock of each table that it changes.
class CatalogWriter : public Catalog {
 public:
  // Creates the lake if need be. `file_system` must outlive the writer.
  static std::unique_ptr<CatalogWriter> Open(const LakePaths& paths, FileSystem& file_system);

  // The latest version, which may be a drop.
  std::optional<TableVersion> Current(std::string_view name) const;
  // Data files that only the table's next writer reads, such as a view's running totals. They
  // have no history and no statistics, and are not published.
  std::vector<DataFile> WorkingFiles(std::string_view name) const;
  // All the table's files that the catalog knows besides the latest version's own: those, each
  // version's empty file, and the files that have been replaced.
  std::vector<StoredFile> OtherFiles(std::string_view name) const;

  // Adds one snapshot with all the changes, and another for each that begins one.
  // Throws kBusy if one erases files while a query may be reading them.
  // REQUIRES: their files are durable.
  void Commit(std::span<const TableChange> changes);

  // Records the sync that found each table unchanged or failed. It is passed over if the table
  // has had a commit since `snapshot`, so it needs no lock.
  struct Outcome {
    std::string name;
    int64_t snapshot = 0;
    TableHealth health;
  };
  void RecordOutcomes(std::span<const Outcome> outcomes);

  // Forgets these past versions of one table, but none that a query has pinned, and the files
  // that only they list. A dropped table with no past is forgotten whole. Returns how many went.
  int64_t Expire(std::span<const TableVersion> versions);

 private:
  using Catalog::Catalog;

  void AddSnapshot(std::span<const TableChange> changes);
  void StoreHealth(std::string_view name, const TableHealth& health);
  void StoreWorkingFiles(std::string_view name, std::span<const DataFile> files);
  void EraseFromHistory(const TableChange& change, int64_t& next_row_id);
  void ForgetUnlisted(std::string_view name, int64_t table_id);
};

}  // namespace tarn
