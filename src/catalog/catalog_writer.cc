#include "catalog/catalog_writer.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <mutex>
#include <set>

#include "base/hash.h"
#include "catalog/schema.h"
#include "catalog/snapshot_writer.h"

namespace tarn {
namespace {

// Readers are shut out from the start, so that none takes a pin while a writer looks for pins.
constexpr const char* kBegin = "BEGIN EXCLUSIVE";

// Removes every row about the files that the query `ids` lists.
template <typename... Values>
void ForgetFiles(const SqliteConnection& db, std::string_view ids, const Values&... values) {
  for (const char* table : {"tarn_file", "ducklake_file_column_stats",
                            "ducklake_file_partition_value", "ducklake_data_file"}) {
    db.Run(fmt::format("DELETE FROM {} WHERE data_file_id IN ({})", table, ids), values...);
  }
}

}  // namespace

std::unique_ptr<CatalogWriter> CatalogWriter::Open(const LakePaths& paths,
                                                   FileSystem& file_system) {
  file_system.MakeFolders(paths.Locks());
  {
    // SQLite would create the file without regard to a umask that lets a group write. A second
    // thread must not write it too: see catalog_file.h.
    static std::mutex creating;
    const std::scoped_lock lock(creating);
    if (!PathExists(paths.Catalog())) file_system.Write(paths.Catalog(), 0, "");
  }
  std::unique_ptr<CatalogWriter> writer(new CatalogWriter(
      paths,
      std::make_unique<SqliteConnection>(paths.Catalog(), SQLITE_OPEN_READWRITE, ErrorKind::kLake,
                                         kCatalogPatienceMs, file_system.SqliteVfs())));
  const SqliteConnection& db = writer->db();
  // EXTRA also syncs the journal's removal, which is the commit. Statistics hold users' values,
  // which must not linger after an erase.
  db.Execute("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY");
  if (!PathExists(writer->PinFile())) file_system.Write(writer->PinFile(), 0, "");

  SqliteTransaction transaction(db, kBegin);
  if (!writer->IsReady()) {
    // Some of these names may be the work of a run that was killed before it synced them.
    file_system.SyncFolders({paths.Locks(), paths.Internal(), paths.root()});
    file_system.SyncParents(paths.root());
    CreateCatalogTables(db);
  }
  // Other DuckLake readers find the data through this path, so it follows a lake that has moved.
  db.Run("UPDATE ducklake_metadata SET value = ?1 WHERE key = 'data_path' AND value <> ?1",
         paths.Data() + "/");
  transaction.Commit();
  return writer;
}

std::optional<TableVersion> CatalogWriter::Current(std::string_view name) const {
  std::vector<TableVersion> found = Versions("name = ?1 AND end_snapshot IS NULL", name, 0);
  if (found.empty()) return std::nullopt;
  return std::move(found[0]);
}

std::vector<StoredFile> CatalogWriter::StoredFiles(std::string_view name) const {
  std::vector<StoredFile> files;
  SqliteStatement row = db().Query(
      "SELECT path, positions FROM ducklake_data_file CROSS JOIN tarn_file USING (data_file_id) "
      "WHERE table_id IN (SELECT table_id FROM tarn_version WHERE name = ?1) "
      "UNION ALL SELECT empty_file, '' FROM tarn_version WHERE name = ?1 AND empty_file <> ''",
      name);
  while (row.Next()) files.push_back({.path = row.Text(0), .positions = row.Text(1)});
  return files;
}

void CatalogWriter::Commit(std::span<const TableChange> changes) {
  SqliteTransaction transaction(db(), kBegin);
  SnapshotWriter snapshot(db());
  bool changes_rows = false;
  for (const TableChange& change : changes) {
    const TableVersion& next = change.version;
    if (!change.erased.empty()) EraseFromHistory(change);

    const std::optional<TableVersion> current = Current(next.name);
    int64_t table_id = current ? current->table_id : 0;
    // A new layout is a new DuckLake table of the same name: every file is replaced anyway.
    if (table_id != 0 && Layout(*current) != change.layout) {
      snapshot.DropTable(table_id);
      table_id = 0;
    }
    const std::vector<DataFile> before = table_id != 0 ? Files(*current) : std::vector<DataFile>();
    if (change.layout) {
      if (table_id == 0) table_id = snapshot.CreateTable(next.name, *change.layout);
      snapshot.SetFiles(table_id, before, change.files);
    }

    int64_t rows = 0;
    int64_t bytes = 0;
    for (const DataFile& file : change.files) {
      rows += file.rows;
      bytes += file.bytes;
    }
    db().Run(
        "UPDATE tarn_version SET end_snapshot = ?, end_time = ? "
        "WHERE name = ? AND end_snapshot IS NULL",
        snapshot.snapshot(), snapshot.time(), next.name);
    db().Run(
        "INSERT INTO tarn_version VALUES (?, ?, NULL, ?, NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        next.name, snapshot.snapshot(), snapshot.time(), next.operation, table_id, rows, bytes,
        std::ssize(change.files), next.rows_added, next.rows_removed, UniqueName(), next.empty_file,
        next.definition, next.checkpoint);
    db().Run("INSERT OR IGNORE INTO tarn_table (name, first_snapshot) VALUES (?, ?)", next.name,
             snapshot.snapshot());
    if (change.health) StoreHealth(next.name, *change.health);
    changes_rows = changes_rows || next.rows_added != 0 || next.rows_removed != 0;
  }
  snapshot.Finish(changes.front().version.operation, changes_rows);
  transaction.Commit();
}

void CatalogWriter::EraseFromHistory(const TableChange& change) {
  if (File::Open(PinFile(), O_RDONLY).LockedByAnother(0, LatestSnapshot() + 1)) {
    throw Error(ErrorKind::kBusy, "a query is reading the lake")
        .WithHint("run the command again when it has finished");
  }
  StatsWriter stats(db());
  for (const DataFile& file : change.erased) {
    if (file.rows == 0) {
      ForgetFiles(db(), "?", file.id);
      continue;
    }
    SqliteStatement table = db().Query(
        "UPDATE ducklake_data_file SET path = ?, record_count = ?, file_size_bytes = ?, "
        "footer_size = ? WHERE data_file_id = ? RETURNING table_id",
        file.path, file.rows, file.bytes, file.footer_bytes, file.id);
    table.Next();
    db().Run("UPDATE tarn_file SET hash = ?, positions = ? WHERE data_file_id = ?", file.hash,
             file.positions, file.id);
    db().Run("DELETE FROM ducklake_file_column_stats WHERE data_file_id = ?", file.id);
    stats.Write(file.id, table.Integer(0), file);
  }
  db().Run(
      "UPDATE tarn_version AS v SET tag = ? || begin_snapshot, (row_count, byte_count, file_count) "
      "= (SELECT coalesce(sum(record_count), 0), coalesce(sum(file_size_bytes), 0), count(*) "
      "FROM ducklake_data_file f WHERE f.table_id = v.table_id "
      "AND f.begin_snapshot <= v.begin_snapshot "
      "AND (f.end_snapshot IS NULL OR v.begin_snapshot < f.end_snapshot)) WHERE name = ?",
      UniqueName(), change.version.name);
  db().Execute("UPDATE tarn_setting SET value = value + 1 WHERE key = 'erase_count'");
}

void CatalogWriter::StoreHealth(std::string_view name, const TableHealth& health) {
  db().Run(
      "UPDATE tarn_table SET synced_at = ?, failed_at = ?, error = ?, paused = ?, stamps = ?, "
      "log_progress = ? WHERE name = ?",
      health.synced_at, health.failed_at, health.error, health.paused, health.stamps,
      health.log_progress, name);
}

void CatalogWriter::RecordOutcomes(std::span<const Outcome> outcomes) {
  SqliteTransaction transaction(db(), kBegin);
  for (const Outcome& outcome : outcomes) {
    const std::optional<TableVersion> current = Current(outcome.name);
    if (current && current->snapshot == outcome.snapshot) StoreHealth(outcome.name, outcome.health);
  }
  transaction.Commit();
}

int64_t CatalogWriter::Expire(std::span<const TableVersion> versions) {
  if (versions.empty()) return 0;
  const std::string& name = versions.front().name;
  const File pins = File::Open(PinFile(), O_RDONLY);
  SqliteTransaction transaction(db(), kBegin);
  std::set<int64_t> table_ids;
  int64_t expired = 0;
  for (const TableVersion& version : versions) {
    if (!version.end_snapshot || pins.LockedByAnother(version.snapshot, *version.end_snapshot)) {
      continue;
    }
    db().Run("DELETE FROM tarn_version WHERE name = ? AND begin_snapshot = ?", name,
             version.snapshot);
    // A DuckLake snapshot covers every table, so these are no longer whole.
    for (const char* table : {"ducklake_snapshot", "ducklake_snapshot_changes"}) {
      db().Run(fmt::format("DELETE FROM {} WHERE snapshot_id >= ? AND snapshot_id < ?", table),
               version.snapshot, *version.end_snapshot);
    }
    table_ids.insert(version.table_id);
    ++expired;
  }
  for (const int64_t table_id : table_ids) ForgetUnlisted(name, table_id);
  if (!db().Query("SELECT 1 FROM tarn_version WHERE name = ? AND table_id <> 0", name).Next()) {
    db().Run("DELETE FROM tarn_version WHERE name = ?", name);
    db().Run("DELETE FROM tarn_table WHERE name = ?", name);
  }
  transaction.Commit();
  return expired;
}

void CatalogWriter::ForgetUnlisted(std::string_view name, int64_t table_id) {
  ForgetFiles(db(),
              "SELECT data_file_id FROM ducklake_data_file f WHERE table_id = ?1 "
              "AND end_snapshot IS NOT NULL AND NOT EXISTS (SELECT 1 FROM tarn_version v "
              "WHERE name = ?2 AND v.begin_snapshot >= f.begin_snapshot "
              "AND v.begin_snapshot < f.end_snapshot)",
              table_id, name);
  if (db().Query("SELECT 1 FROM tarn_version WHERE name = ? AND table_id = ?", name, table_id)
          .Next()) {
    return;
  }
  db().Run(
      "DELETE FROM ducklake_name_mapping WHERE mapping_id IN "
      "(SELECT mapping_id FROM ducklake_column_mapping WHERE table_id = ?)",
      table_id);
  for (const char* table : {"table", "column", "schema_versions", "table_stats", "column_mapping",
                            "table_column_stats", "partition_info", "partition_column"}) {
    db().Run(fmt::format("DELETE FROM ducklake_{} WHERE table_id = ?", table), table_id);
  }
}

}  // namespace tarn
