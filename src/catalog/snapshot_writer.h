#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/sqlite.h"
#include "catalog/table.h"

namespace tarn {

// Writes the DuckLake rows of one new snapshot, inside the caller's transaction.
class SnapshotWriter {
 public:
  explicit SnapshotWriter(const SqliteConnection& db);

  int64_t snapshot() const { return snapshot_; }
  int64_t time() const { return time_; }

  // Returns its id.
  int64_t CreateTable(const std::string& name, const TableLayout& layout);
  void DropTable(int64_t table_id);
  // Ends the files that `after` lacks, and adds those that `before` lacks. A file whose positions
  // differ is both. Rows without an id get one from `next_id` on.
  // REQUIRES: `before` are the table's files, in the order of their ids.
  void SetFiles(int64_t table_id, std::span<const DataFile> before, std::span<const DataFile> after,
                int64_t& next_id);
  void Finish(const std::string& operation, bool changes_rows);

 private:
  void AddColumns(int64_t table_id, std::span<const Column> columns, std::optional<int64_t> parent,
                  int64_t& next_id);

  const SqliteConnection& db_;
  int64_t snapshot_ = 0;
  int64_t time_ = 0;
  int64_t schema_version_ = 0;
  int64_t next_catalog_id_ = 0;
  int64_t next_file_id_ = 0;
  bool changes_schema_ = false;
  std::vector<std::string> changes_;
};

// Gives the file `file_id` the statistics of `file`, or a copy of those stored for `file.id`.
class StatsWriter {
 public:
  explicit StatsWriter(const SqliteConnection& db);

  void Write(int64_t file_id, int64_t table_id, const DataFile& file);

 private:
  SqliteStatement insert_;
  SqliteStatement copy_;
};

}  // namespace tarn
