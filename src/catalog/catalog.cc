#include "catalog/catalog.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <utility>

#include "base/calendar.h"
#include "base/text.h"
#include "catalog/file_index.h"
#include "catalog/recovered_copy.h"
#include "catalog/schema.h"

namespace tarn {
namespace {

// The plus keeps SQLite from walking every past version in the order of names.
constexpr std::string_view kByName = "ORDER BY +name COLLATE NOCASE";

struct ColumnRow {
  int64_t id;
  std::optional<int64_t> parent;
  Column column;
};

// Rows come depth first, so a column's children follow it.
std::vector<Column> NestColumns(std::vector<ColumnRow>& rows, size_t& next,
                                std::optional<int64_t> parent) {
  std::vector<Column> columns;
  while (next < rows.size() && rows[next].parent == parent) {
    ColumnRow& row = rows[next++];
    row.column.type.children = NestColumns(rows, next, row.id);
    columns.push_back(std::move(row.column));
  }
  return columns;
}

}  // namespace

Catalog::Catalog(LakePaths paths, std::unique_ptr<SqliteConnection> db)
    : paths_(std::move(paths)), db_(std::move(db)) {}

Catalog::~Catalog() = default;

std::unique_ptr<Catalog> Catalog::OpenIfPresent(const LakePaths& paths) {
  if (!PathExists(paths.Catalog())) return nullptr;
  std::unique_ptr<Catalog> catalog(
      new Catalog(paths, std::make_unique<SqliteConnection>(paths.Catalog(), SQLITE_OPEN_READONLY,
                                                            ErrorKind::kLake, kCatalogPatienceMs)));
  return catalog->IsReady() ? std::move(catalog) : nullptr;
}

std::unique_ptr<Catalog> Catalog::Open(const LakePaths& paths) {
  if (auto catalog = OpenIfPresent(paths)) return catalog;
  throw Error(ErrorKind::kLake, fmt::format("there is no lake at '{}'", paths.root()))
      .WithHint("name one with --lake, or make one with `tarn sync app.db`");
}

void Catalog::Read(const std::function<void()>& read) const {
  if (sqlite3_get_autocommit(db_->handle()) == 0) {
    read();
    return;
  }
  for (int attempt = 1;; ++attempt) {
    try {
      const SqliteTransaction transaction(*db_);
      db_->Execute("PRAGMA schema_version");
      read();
      return;
    } catch (const SqliteError& error) {
      if (error.code() != SQLITE_READONLY_ROLLBACK || attempt == 10) throw;
    }
    if (auto copy = OpenRecoveredCopy(paths_.Catalog())) db_ = std::move(copy);
  }
}

bool Catalog::IsReady() const {
  bool ready = false;
  Read([&] {
    ready = db().Query("SELECT 1 FROM sqlite_schema").Next();
    if (ready && Setting("format") != std::to_string(kFormatVersion)) {
      throw Error(ErrorKind::kLake,
                  fmt::format("the lake at '{}' has format version {}, and this tarn reads {}",
                              paths_.root(), Setting("format"), kFormatVersion))
          .WithHint("upgrade tarn");
    }
  });
  return ready;
}

std::string Catalog::Setting(std::string_view key) const {
  std::string value;
  Read([&] {
    SqliteStatement row = db().Query("SELECT value FROM tarn_setting WHERE key = ?", key);
    if (row.Next()) value = row.Text(0);
  });
  return value;
}

std::string Catalog::Uuid() const { return Setting("uuid"); }

int64_t Catalog::EraseCount() const { return std::stoll(Setting("erase_count")); }

int64_t Catalog::LatestSnapshot() const {
  int64_t latest = 0;
  Read([&] {
    SqliteStatement row = db().Query("SELECT max(snapshot_id) FROM ducklake_snapshot");
    if (row.Next()) latest = row.Integer(0);
  });
  return latest;
}

SnapshotPin Catalog::Pin(std::optional<int64_t> snapshot) const {
  SnapshotPin pin{.lock = File::Open(PinFile(), O_RDONLY)};
  // Expiry looks for pins while it has the catalog to itself, so it cannot miss this one.
  Read([&] {
    const int64_t latest = LatestSnapshot();
    pin.snapshot = snapshot.value_or(latest);
    if (pin.snapshot < 0 || pin.snapshot > latest) {
      throw Error(ErrorKind::kLake,
                  fmt::format("there is no snapshot {}; the latest is {}", pin.snapshot, latest))
          .WithHint("`tarn log` lists the snapshots");
    }
    pin.lock.LockShared(pin.snapshot, pin.snapshot + 1);
  });
  return pin;
}

int64_t Catalog::SnapshotAt(int64_t time) const {
  std::optional<int64_t> snapshot;
  Read([&] {
    // Ends count too: they stand for commits whose own versions have expired.
    SqliteStatement row = db().Query(
        "SELECT max(iif(end_time <= ?1, end_snapshot, begin_snapshot)) FROM tarn_version "
        "WHERE time <= ?1",
        time);
    if (row.Next()) snapshot = row.IntegerOrNull(0);
  });
  if (snapshot) return *snapshot;
  throw Error(ErrorKind::kLake,
              fmt::format("the lake has no snapshot as old as {} UTC", FormatTimestamp(time)))
      .WithHint("`tarn log` lists the snapshots");
}

std::vector<TableVersion> Catalog::Versions(std::string_view condition, std::string_view name,
                                            int64_t snapshot) const {
  std::vector<TableVersion> versions;
  Read([&] {
    SqliteStatement row = db().Query(
        fmt::format("SELECT name, begin_snapshot, end_snapshot, time, end_time, operation, "
                    "table_id, row_count, byte_count, file_count, rows_added, rows_removed, "
                    "definition, checkpoint, empty_file, view, ?1, ?2 FROM tarn_version WHERE {}",
                    condition),
        name, snapshot);
    while (row.Next()) {
      versions.push_back({.name = row.Text(0),
                          .snapshot = row.Integer(1),
                          .end_snapshot = row.IntegerOrNull(2),
                          .time = row.Integer(3),
                          .end_time = row.IntegerOrNull(4),
                          .operation = row.Text(5),
                          .table_id = row.Integer(6),
                          .rows = row.Integer(7),
                          .bytes = row.Integer(8),
                          .files = row.Integer(9),
                          .rows_added = row.IntegerOrNull(10),
                          .rows_removed = row.IntegerOrNull(11),
                          .definition = row.Text(12),
                          .checkpoint = row.Text(13),
                          .empty_file = row.Text(14),
                          .view = row.Text(15)});
    }
  });
  return versions;
}

std::vector<TableVersion> Catalog::Tables(int64_t snapshot) const {
  return Versions(fmt::format("{} AND table_id > 0 {}", kVisible, kByName), "", snapshot);
}

std::vector<TableVersion> Catalog::Views(int64_t snapshot) const {
  return Versions(fmt::format("{} AND table_id <> 0 AND view <> '' ORDER BY name", kVisible), "",
                  snapshot);
}

std::vector<TableVersion> Catalog::TablesAndViews(int64_t snapshot) const {
  return Versions(fmt::format("{} AND table_id <> 0 {}", kVisible, kByName), "", snapshot);
}

std::optional<TableVersion> Catalog::FindTable(std::string_view name, int64_t snapshot) const {
  std::optional<TableVersion> table;
  Read([&] {
    std::vector<TableVersion> found =
        Versions(fmt::format("name = ?1 AND {}", kVisible), name, snapshot);
    if (!found.empty()) {
      if (!found[0].dropped()) table = std::move(found[0]);
    } else if (db().Query("SELECT 1 FROM tarn_table WHERE name = ? AND first_snapshot <= ?", name,
                          snapshot)
                   .Next()) {
      throw Error(ErrorKind::kLake,
                  fmt::format("snapshot {} of table '{}' has expired", snapshot, name))
          .WithHint(fmt::format("`tarn log {}` lists those that remain", name));
    }
  });
  return table;
}

TableVersion Catalog::Table(std::string_view name, int64_t snapshot) const {
  if (auto table = FindTable(name, snapshot)) return std::move(*table);
  if (!History(name).empty()) {
    throw Error(ErrorKind::kLake,
                fmt::format("table '{}' is dropped or not yet made at snapshot {}", name, snapshot))
        .WithHint(fmt::format("`tarn log {}` lists its snapshots", name));
  }
  std::vector<std::string> names;
  for (const TableVersion& table : TablesAndViews(snapshot)) names.push_back(table.name);
  throw Error(ErrorKind::kLake, fmt::format("the lake has no table '{}'", name))
      .WithHint(SuggestName(name, names, "tables"));
}

std::vector<TableVersion> Catalog::History(std::optional<std::string_view> name) const {
  return Versions(name ? "name = ?1 ORDER BY begin_snapshot" : "1 ORDER BY begin_snapshot, name",
                  name.value_or(""), 0);
}

TableHealth Catalog::Health(std::string_view name) const {
  TableHealth health;
  Read([&] {
    SqliteStatement row = db().Query(
        "SELECT synced_at, failed_at, error, paused, stamps, log_progress FROM tarn_table "
        "WHERE name = ?",
        name);
    if (!row.Next()) return;
    health = {.synced_at = row.IntegerOrNull(0),
              .failed_at = row.IntegerOrNull(1),
              .error = row.Text(2),
              .paused = row.Integer(3) != 0,
              .stamps = row.Text(4),
              .log_progress = row.Text(5)};
  });
  return health;
}

std::string Catalog::VersionTag(const TableVersion& table) const {
  std::string tag;
  Read([&] {
    SqliteStatement row =
        db().Query("SELECT tag FROM tarn_version WHERE name = ? AND begin_snapshot = ?", table.name,
                   table.snapshot);
    if (row.Next()) tag = row.Text(0);
  });
  return tag;
}

TableLayout Catalog::Layout(const TableVersion& table) const {
  TableLayout layout;
  Read([&] {
    std::vector<ColumnRow> rows;
    SqliteStatement row = db().Query(
        "SELECT column_id, parent_column, column_name, column_type FROM ducklake_column "
        "WHERE table_id = ? ORDER BY column_id",
        table.table_id);
    while (row.Next()) {
      const std::optional<DataType> type = ParseDuckLakeType(row.Text(3));
      if (!type) {
        throw Error(ErrorKind::kLake,
                    fmt::format("column '{}' of table '{}' has the unknown type {}", row.Text(2),
                                table.name, row.Text(3)));
      }
      rows.push_back({row.Integer(0), row.IntegerOrNull(1), {row.Text(2), *type}});
    }
    size_t next = 0;
    layout.columns = NestColumns(rows, next, std::nullopt);

    const std::vector<int64_t> ids = layout.ColumnIds();
    SqliteStatement key = db().Query(
        "SELECT column_id FROM ducklake_partition_column WHERE table_id = ? "
        "ORDER BY partition_key_index",
        table.table_id);
    while (key.Next()) {
      layout.partition_keys.push_back(std::ranges::find(ids, key.Integer(0)) - ids.begin());
    }
  });
  return layout;
}

std::vector<DataFile> Catalog::Files(const TableVersion& table) const {
  return FileIndex(*this, table).AllFiles();
}

std::unordered_map<int64_t, ColumnStats> Catalog::Stats(const TableVersion& table,
                                                        int64_t column_id) const {
  std::unordered_map<int64_t, ColumnStats> stats;
  const FileIndex index(*this, table);
  const FileIndex::Ids ids = index.All();
  for (size_t i = 0; ColumnStats& found : index.Stats(ids, column_id)) {
    if (found.column_id == column_id) stats[ids[i]] = std::move(found);
    ++i;
  }
  return stats;
}

}  // namespace tarn
