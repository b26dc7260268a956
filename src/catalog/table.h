#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/data_type.h"

namespace tarn {

// A table's columns, and which of them name its folders. All files of a version share one.
struct TableLayout {
  std::vector<Column> columns;
  std::vector<size_t> partition_keys;  // Indexes into `columns`, outermost folder first.

  bool operator==(const TableLayout& other) const = default;

  // Ignores case.
  std::optional<size_t> Find(std::string_view name) const;
  std::vector<std::string> ColumnNames() const;
  bool IsPartitionKey(size_t column) const;
  // The columns that files hold: all but the partition keys.
  std::vector<size_t> StoredColumns() const;
  // The id of each column in the catalog and in files. Ids count from 1, depth first, so that a
  // nested column's children take the ids that follow its own.
  std::vector<int64_t> ColumnIds() const;
};

// One file's values of one leaf column. Bounds are text that DuckDB casts to the column's type.
// A missing bound says nothing; a present one is exact.
struct ColumnStats {
  int64_t column_id = 0;
  int64_t bytes = 0;
  int64_t values = 0;  // Those that are not NULL.
  int64_t nulls = 0;
  std::optional<std::string> min;
  std::optional<std::string> max;
  std::optional<bool> contains_nan;  // Set for floats. A file with NaN has no bounds.
};

// A partition's value of each key, as text that DuckDB casts to the key's type.
using PartitionValues = std::vector<std::optional<std::string>>;

// An immutable Parquet file, as one table version lists it.
struct DataFile {
  int64_t id = 0;    // 0 until committed.
  std::string path;  // Below the table's data folder: "region=VN/<unique>.data".
  int64_t rows = 0;
  int64_t bytes = 0;
  int64_t footer_bytes = 0;
  PartitionValues partition;
  std::string shard;      // The shard that owns every row of it.
  std::string hash;       // WideHash of the whole file.
  std::string positions;  // Where its rows' positions in the source are kept; lake/ reads it.
  // Only a file that is about to be committed carries these. Without them, a commit copies the
  // statistics of the file with `id`.
  std::vector<ColumnStats> stats;
  std::string row_ids;  // See row_ids.h. Empty while no row has an id.
};

// A table or view as one commit left it, until the next commit that changed it.
struct TableVersion {
  static constexpr int64_t kPlainView = -1;  // In place of a table's id.

  std::string name;
  int64_t snapshot = 0;                 // The commit.
  std::optional<int64_t> end_snapshot;  // The next one.
  int64_t time = 0;
  std::optional<int64_t> end_time;
  std::string operation;  // "sync", "define", "refresh", "compact", "restore", "erase" or "drop".
  int64_t table_id = 0;   // DuckLake's id, which changes with the layout; 0 once dropped.
  int64_t rows = 0;
  int64_t bytes = 0;
  int64_t files = 0;
  // Unknown where the table was written afresh. An update counts in both.
  std::optional<int64_t> rows_added;
  std::optional<int64_t> rows_removed;
  std::string definition;  // JSON: where its rows come from.
  std::string checkpoint;  // JSON: how far each source was read.
  std::string empty_file;  // The file without rows that is published for an empty table.
  std::string view;        // JSON: see view_record.h. A view has this in place of the first two.

  bool dropped() const { return table_id == 0; }
  bool is_view() const { return !view.empty(); }
  // Saved SQL, which has no layout and no files.
  bool is_plain_view() const { return table_id == kPlainView; }
};

// How a table's syncs have gone. It is not part of any snapshot.
struct TableHealth {
  std::optional<int64_t> synced_at;  // When it was last found or made equal to its source.
  std::optional<int64_t> failed_at;  // Set while the latest attempt is one that failed.
  std::string error;
  bool paused = false;       // By restore, until sync --resume.
  std::string stamps;        // What tells a sync cheaply that the sources are as it last saw them.
  std::string log_progress;  // JSON: how far its sources' logs held no change for it.
};

}  // namespace tarn
