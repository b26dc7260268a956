#include "catalog/catalog_writer.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "base/hash.h"
#include "catalog/row_ids.h"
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

// Each value after its length and a colon, and NULL as a colon alone.
std::string PartitionToText(const PartitionValues& values) {
  std::string text;
  for (const auto& value : values)
    text += value ? fmt::format("{}:{}", value->size(), *value) : ":";
  return text;
}

PartitionValues PartitionFromText(std::string_view text) {
  PartitionValues values;
  while (!text.empty()) {
    const size_t colon = text.find(':');
    const size_t size = colon == 0 ? 0 : std::stoul(std::string(text.substr(0, colon)));
    values.emplace_back();
    if (colon > 0) values.back() = text.substr(colon + 1, size);
    text = text.substr(colon + 1 + size);
  }
  return values;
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
    // A new catalog would list none of those files, and so have them removed.
    if (PathExists(paths.Data())) {
      throw Error(ErrorKind::kLake, "the lake '" + paths.root() + "' has data files but no catalog")
          .WithHint(
              "put back .tarn/catalog.sqlite from a backup, or move the whole lake away and sync "
              "again");
    }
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

std::vector<DataFile> CatalogWriter::WorkingFiles(std::string_view name) const {
  std::vector<DataFile> files;
  SqliteStatement row = db().Query(
      "SELECT id, path, row_count, byte_count, partition_values, hash, positions "
      "FROM tarn_working_file WHERE name = ? ORDER BY id",
      name);
  while (row.Next()) {
    files.push_back({.id = row.Integer(0),
                     .path = row.Text(1),
                     .rows = row.Integer(2),
                     .bytes = row.Integer(3),
                     .partition = PartitionFromText(row.Text(4)),
                     .hash = row.Text(5),
                     .positions = row.Text(6)});
  }
  return files;
}

void CatalogWriter::StoreWorkingFiles(std::string_view name, std::span<const DataFile> files) {
  std::set<int64_t> leaving;
  for (const DataFile& file : WorkingFiles(name)) leaving.insert(file.id);
  SqliteStatement insert =
      db().Prepare("INSERT INTO tarn_working_file VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)");
  for (const DataFile& file : files) {
    if (leaving.erase(file.id) > 0) continue;
    insert.Run(name, file.path, file.rows, file.bytes, file.hash, file.positions,
               PartitionToText(file.partition));
  }
  SqliteStatement remove = db().Prepare("DELETE FROM tarn_working_file WHERE id = ?");
  for (const int64_t id : leaving) remove.Run(id);
}

std::vector<StoredFile> CatalogWriter::OtherFiles(std::string_view name) const {
  std::vector<StoredFile> files;
  SqliteStatement row = db().Query(
      "SELECT path, positions FROM ducklake_data_file CROSS JOIN tarn_file USING (data_file_id) "
      "WHERE table_id IN (SELECT table_id FROM tarn_version WHERE name = ?1) "
      "AND end_snapshot IS NOT NULL "
      "UNION ALL SELECT path, positions FROM tarn_working_file WHERE name = ?1 "
      "UNION ALL SELECT empty_file, '' FROM tarn_version WHERE name = ?1 AND empty_file <> ''",
      name);
  while (row.Next()) files.push_back({.path = row.Text(0), .positions = row.Text(1)});
  return files;
}

void CatalogWriter::Commit(std::span<const TableChange> changes) {
  SqliteTransaction transaction(db(), kBegin);
  for (auto first = changes.begin(); first != changes.end();) {
    const auto end =
        std::ranges::find(first + 1, changes.end(), true, &TableChange::begins_snapshot);
    AddSnapshot({std::exchange(first, end), end});
  }
  transaction.Commit();
}

void CatalogWriter::AddSnapshot(std::span<const TableChange> changes) {
  SnapshotWriter snapshot(db());
  bool changes_rows = false;
  for (const TableChange& change : changes) {
    const TableVersion& next = change.version;
    int64_t next_row_id = 0;
    for (SqliteStatement row =
             db().Query("SELECT next_row_id FROM tarn_table WHERE name = ?", next.name);
         row.Next();) {
      next_row_id = row.Integer(0);
    }
    if (!change.erased.empty()) EraseFromHistory(change, next_row_id);

    const std::optional<TableVersion> current = Current(next.name);
    int64_t table_id = current && !current->is_plain_view() ? current->table_id : 0;
    // A new layout is a new DuckLake table of the same name: every file is replaced anyway.
    if (table_id != 0 && Layout(*current) != change.layout) {
      snapshot.DropTable(table_id);
      table_id = 0;
    }
    if (change.layout && change.layout->columns.empty()) {
      table_id = TableVersion::kPlainView;
    } else if (change.layout) {
      std::span<const DataFile> before = change.files_before;
      std::vector<DataFile> after_erasing;
      if (table_id == 0) {
        table_id = snapshot.CreateTable(next.name, *change.layout);
        before = {};
      } else if (!change.erased.empty()) {
        before = after_erasing = Files(*current);
      }
      snapshot.SetFiles(table_id, before, change.files, next_row_id);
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
        "INSERT INTO tarn_version VALUES (?, ?, NULL, ?, NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        next.name, snapshot.snapshot(), snapshot.time(), next.operation, table_id, rows, bytes,
        std::ssize(change.files), next.rows_added, next.rows_removed, UniqueName(), next.empty_file,
        next.definition, next.checkpoint, next.view);
    db().Run(
        "INSERT INTO tarn_table (name, first_snapshot, next_row_id) VALUES (?1, ?2, ?3) "
        "ON CONFLICT DO UPDATE SET next_row_id = ?3",
        next.name, snapshot.snapshot(), next_row_id);
    if (change.working_files || table_id <= 0) {
      StoreWorkingFiles(next.name, change.working_files.value_or(std::vector<DataFile>()));
    }
    if (change.health) StoreHealth(next.name, *change.health);
    changes_rows = changes_rows || next.rows_added != 0 || next.rows_removed != 0;
  }
  snapshot.Finish(changes.front().version.operation, changes_rows);
}

void CatalogWriter::EraseFromHistory(const TableChange& change, int64_t& next_row_id) {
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
    db().Run("UPDATE tarn_file SET hash = ?, positions = ?, row_ids = ? WHERE data_file_id = ?",
             file.hash, file.positions, AssignRowIds(file, next_row_id), file.id);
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
