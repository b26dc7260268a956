#include "catalog/snapshot_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/calendar.h"
#include "base/hash.h"
#include "base/text.h"
#include "catalog/file_index.h"
#include "catalog/lake_paths.h"
#include "catalog/row_ids.h"

namespace tarn {

SnapshotWriter::SnapshotWriter(const SqliteConnection& db) : db_(db) {
  SqliteStatement latest = db.Query(
      "SELECT snapshot_id, schema_version, next_catalog_id, next_file_id, "
      "(SELECT value FROM tarn_setting WHERE key = 'commit_time') "
      "FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1");
  if (!latest.Next()) throw Error(ErrorKind::kLake, "the catalog lists no snapshot");
  snapshot_ = latest.Integer(0) + 1;
  schema_version_ = latest.Integer(1);
  next_catalog_id_ = latest.Integer(2);
  // Readers cache a table's statistics by this number, so it grows even with no new file.
  next_file_id_ = latest.Integer(3) + 1;
  // Snapshots stay in order of time when the clock is set back.
  time_ = std::max(Now(), latest.Integer(4) + 1);
}

int64_t SnapshotWriter::CreateTable(const std::string& name, const TableLayout& layout) {
  const int64_t table_id = next_catalog_id_++;
  changes_schema_ = true;
  changes_.push_back("created_table:\"main\"." + QuoteName(name));
  db_.Run("INSERT INTO ducklake_table VALUES (?, ?, ?, NULL, 0, ?, ?, 1)", table_id, NewUuid(),
          snapshot_, name, TableFolder(name) + "/");
  db_.Run("INSERT INTO ducklake_schema_versions VALUES (?, ?, ?)", snapshot_, schema_version_ + 1,
          table_id);
  db_.Run("INSERT INTO ducklake_table_stats VALUES (?, 0, 0, 0)", table_id);
  int64_t next_id = 1;
  AddColumns(table_id, layout.columns, std::nullopt, next_id);
  // No bounds for the table: they may only widen, and readers would answer min and max from them.
  db_.Run(
      "INSERT INTO ducklake_table_column_stats SELECT table_id, column_id, 1, "
      "iif(column_type LIKE 'float%', 1, NULL), NULL, NULL, NULL FROM ducklake_column "
      "WHERE table_id = ? AND column_type NOT IN ('list', 'struct', 'map')",
      table_id);
  if (layout.partition_keys.empty()) return table_id;

  const int64_t partition_id = next_catalog_id_++;
  db_.Run("INSERT INTO ducklake_partition_info VALUES (?, ?, ?, NULL)", partition_id, table_id,
          snapshot_);
  const std::vector<int64_t> ids = layout.ColumnIds();
  for (int64_t index = 0; const size_t key : layout.partition_keys) {
    db_.Run("INSERT INTO ducklake_partition_column VALUES (?, ?, ?, ?, 'identity')", partition_id,
            table_id, index++, ids[key]);
  }
  // Partition values are only in the path, where a reader finds them through a mapping.
  const int64_t mapping_id = next_file_id_++;
  db_.Run("INSERT INTO ducklake_column_mapping VALUES (?, ?, 'map_by_name')", mapping_id, table_id);
  db_.Run(
      "INSERT INTO ducklake_name_mapping SELECT ?1, column_id, column_name, column_id, "
      "parent_column, column_id IN (SELECT column_id FROM ducklake_partition_column "
      "WHERE table_id = ?2) FROM ducklake_column WHERE table_id = ?2 ORDER BY column_id",
      mapping_id, table_id);
  return table_id;
}

void SnapshotWriter::AddColumns(int64_t table_id, std::span<const Column> columns,
                                std::optional<int64_t> parent, int64_t& next_id) {
  if (columns.empty()) return;
  SqliteStatement insert = db_.Prepare(
      "INSERT INTO ducklake_column "
      "VALUES (?1, ?2, NULL, ?3, ?1, ?4, ?5, NULL, 'NULL', 1, ?6, 'literal', 'duckdb')");
  for (const Column& column : columns) {
    const int64_t id = next_id++;
    insert.Run(id, snapshot_, table_id, column.name, column.type.DuckLakeName(), parent);
    AddColumns(table_id, column.type.children, id, next_id);
  }
}

void SnapshotWriter::DropTable(int64_t table_id) {
  changes_schema_ = true;
  changes_.push_back(fmt::format("dropped_table:{}", table_id));
  for (const char* table : {"table", "column", "partition_info", "data_file"}) {
    db_.Run(fmt::format("UPDATE ducklake_{} SET end_snapshot = ? "
                        "WHERE table_id = ? AND end_snapshot IS NULL",
                        table),
            snapshot_, table_id);
  }
}

void SnapshotWriter::SetFiles(int64_t table_id, std::span<const DataFile> before,
                              std::span<const DataFile> after, int64_t& next_id) {
  SqliteStatement table = db_.Query(
      "SELECT next_row_id, (SELECT partition_id FROM ducklake_partition_info WHERE table_id = ?1), "
      "(SELECT mapping_id FROM ducklake_column_mapping WHERE table_id = ?1) "
      "FROM ducklake_table_stats WHERE table_id = ?1",
      table_id);
  table.Next();
  int64_t next_row_id = table.Integer(0);
  const std::optional<int64_t> partition_id = table.IntegerOrNull(1);
  const std::optional<int64_t> mapping_id = table.IntegerOrNull(2);

  SqliteStatement insert_file = db_.Prepare(
      "INSERT INTO ducklake_data_file "
      "VALUES (?, ?, ?, NULL, NULL, ?, 1, 'parquet', ?, ?, ?, ?, ?, NULL, ?, NULL)");
  SqliteStatement insert_own = db_.Prepare("INSERT INTO tarn_file VALUES (?, ?, ?, ?, ?)");
  SqliteStatement insert_value =
      db_.Prepare("INSERT INTO ducklake_file_partition_value VALUES (?, ?, ?, ?)");
  StatsWriter stats(db_);
  const int64_t first_new_id = next_file_id_;
  std::vector<bool> stays(before.size());
  int64_t rows = 0;
  int64_t bytes = 0;
  for (const DataFile& file : after) {
    rows += file.rows;
    bytes += file.bytes;
    if (const DataFile* same = FindUnchanged(before, file)) {
      stays[same - before.data()] = true;
      continue;
    }
    const int64_t id = next_file_id_++;
    insert_file.Run(id, table_id, snapshot_, file.path, file.rows, file.bytes, file.footer_bytes,
                    next_row_id, partition_id, mapping_id);
    next_row_id += file.rows;
    insert_own.Run(id, file.shard, file.hash, file.positions, AssignRowIds(file, next_id));
    for (int64_t index = 0; const auto& value : file.partition) {
      insert_value.Run(id, table_id, index++, value);
    }
    stats.Write(id, table_id, file);
  }

  SqliteStatement end =
      db_.Prepare("UPDATE ducklake_data_file SET end_snapshot = ? WHERE data_file_id = ?");
  for (size_t i = 0; i < before.size(); ++i) {
    if (!stays[i]) end.Run(snapshot_, before[i].id);
  }
  db_.Run(
      "UPDATE ducklake_table_stats SET record_count = ?, next_row_id = ?, file_size_bytes = ? "
      "WHERE table_id = ?",
      rows, next_row_id, bytes, table_id);
  if (std::ranges::count(stays, false) > 0)
    changes_.push_back(fmt::format("deleted_from_table:{}", table_id));
  if (next_file_id_ > first_new_id) {
    changes_.push_back(fmt::format("inserted_into_table:{}", table_id));
  }
}

void SnapshotWriter::Finish(const std::string& operation, bool changes_rows) {
  db_.Run("INSERT INTO ducklake_snapshot VALUES (?, ?, ?, ?, ?)", snapshot_,
          FormatTimestamp(time_) + "+00", schema_version_ + (changes_schema_ ? 1 : 0),
          next_catalog_id_, next_file_id_);
  db_.Run("INSERT INTO ducklake_snapshot_changes VALUES (?, ?, 'tarn', ?, ?)", snapshot_,
          Join(changes_, ","), operation,
          changes_rows ? std::nullopt : std::optional<std::string>("no row changed"));
  db_.Run("REPLACE INTO tarn_setting VALUES ('commit_time', ?)", time_);
}

StatsWriter::StatsWriter(const SqliteConnection& db)
    : insert_(db.Prepare(
          "INSERT INTO ducklake_file_column_stats VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)")),
      copy_(db.Prepare("INSERT INTO ducklake_file_column_stats SELECT ?, ?, column_id, "
                       "column_size_bytes, value_count, null_count, min_value, max_value, "
                       "contains_nan, NULL FROM ducklake_file_column_stats "
                       "WHERE data_file_id = ?")) {}

void StatsWriter::Write(int64_t file_id, int64_t table_id, const DataFile& file) {
  if (file.stats.empty()) copy_.Run(file_id, table_id, file.id);
  for (const ColumnStats& column : file.stats) {
    insert_.Run(file_id, table_id, column.column_id, column.bytes, column.values, column.nulls,
                column.min, column.max, column.contains_nan);
  }
}

}  // namespace tarn
