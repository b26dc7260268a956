#include "catalog/file_index.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "catalog/schema.h"

namespace tarn {
namespace {

// A file has a row for each partition key.
void AddFileRow(const SqliteStatement& row, std::vector<DataFile>& files) {
  if (files.empty() || files.back().id != row.Integer(0)) {
    files.push_back({.id = row.Integer(0),
                     .path = row.Text(1),
                     .rows = row.Integer(2),
                     .bytes = row.Integer(3),
                     .footer_bytes = row.Integer(4),
                     .shard = row.Text(5),
                     .hash = row.Text(6),
                     .positions = row.Text(7),
                     .row_ids = row.Text(10)});
  }
  if (row.IsNull(8)) return;
  PartitionValues& values = files.back().partition;
  const auto index = static_cast<size_t>(row.Integer(8));
  values.resize(std::max(values.size(), index + 1));
  values[index] = row.TextOrNull(9);
}

}  // namespace

FileIndex::Ids FileIndex::All() const { return NotIn({}); }

FileIndex::Ids FileIndex::NotIn(const TableVersion& other) const {
  Ids ids;
  catalog_->Read([&] {
    if (other.snapshot > snapshot_) {
      SqliteStatement row = catalog_->db().Query(
          "SELECT data_file_id FROM ducklake_data_file WHERE table_id = ?1 "
          "AND end_snapshot > ?2 AND end_snapshot <= ?3 AND begin_snapshot <= ?2",
          table_id_, snapshot_, other.snapshot);
      while (row.Next()) ids.push_back(row.Integer(0));
      return;
    }
    SqliteStatement row = catalog_->db().Query(
        fmt::format("SELECT data_file_id, begin_snapshot, {} FROM ducklake_data_file "
                    "WHERE table_id = ?1 ORDER BY data_file_id DESC",
                    kVisible),
        table_id_, snapshot_);
    while (row.Next() && row.Integer(1) > other.snapshot) {
      if (row.Integer(2) != 0) ids.push_back(row.Integer(0));
    }
  });
  std::ranges::sort(ids);
  return ids;
}

PartitionValues FileIndex::ValuesOf(size_t key) const {
  PartitionValues values = {std::nullopt};
  catalog_->Read([&] {
    // It steps from one value to the next, where DISTINCT would visit every file.
    SqliteStatement row = catalog_->db().Query(
        fmt::format("WITH RECURSIVE seen(value) AS ({0} UNION ALL "
                    "SELECT ({0} AND partition_value > value) FROM seen WHERE value NOT NULL) "
                    "SELECT value FROM seen WHERE value NOT NULL",
                    "SELECT min(partition_value) FROM ducklake_file_partition_value "
                    "WHERE table_id = ?1 AND partition_key_index = ?2"),
        table_id_, static_cast<int64_t>(key));
    while (row.Next()) values.emplace_back(row.Text(0));
  });
  return values;
}

FileIndex::Ids FileIndex::WithValues(size_t key, const PartitionValues& values) const {
  Ids ids;
  catalog_->Read([&] {
    SqliteStatement row = catalog_->db().Prepare(
        "SELECT data_file_id FROM ducklake_file_partition_value "
        "WHERE table_id = ? AND partition_key_index = ? AND partition_value IS ?");
    for (const auto& value : values) {
      row.Bind(table_id_, static_cast<int64_t>(key), value);
      while (row.Next()) ids.push_back(row.Integer(0));
    }
  });
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

std::vector<ColumnStats> FileIndex::Stats(std::span<const int64_t> ids, int64_t column_id) const {
  std::vector<ColumnStats> stats(ids.size());
  catalog_->Read([&] {
    SqliteStatement row = catalog_->db().Prepare(
        "SELECT column_size_bytes, value_count, null_count, min_value, max_value, contains_nan "
        "FROM ducklake_file_column_stats WHERE data_file_id = ? AND column_id = ?");
    for (size_t i = 0; i < ids.size(); ++i) {
      if (!row.Bind(ids[i], column_id).Next()) continue;
      stats[i] = {
          .column_id = column_id,
          .bytes = row.Integer(0),
          .values = row.Integer(1),
          .nulls = row.Integer(2),
          .min = row.TextOrNull(3),
          .max = row.TextOrNull(4),
          .contains_nan = row.IsNull(5) ? std::nullopt : std::optional(row.Integer(5) != 0)};
    }
  });
  return stats;
}

std::vector<DataFile> FileIndex::Outlines(std::span<const int64_t> ids) const {
  std::vector<DataFile> files;
  files.reserve(ids.size());
  catalog_->Read([&] {
    SqliteStatement row = catalog_->db().Prepare(fmt::format(
        "SELECT path, record_count, file_size_bytes, footer_size FROM ducklake_data_file "
        "WHERE data_file_id = ?1 AND {}",
        kVisible));
    for (const int64_t id : ids) {
      if (!row.Bind(id, snapshot_).Next()) continue;
      files.push_back({.id = id,
                       .path = row.Text(0),
                       .rows = row.Integer(1),
                       .bytes = row.Integer(2),
                       .footer_bytes = row.Integer(3)});
    }
  });
  return files;
}

std::vector<DataFile> FileIndex::Files(std::span<const int64_t> ids) const {
  std::vector<std::pair<int64_t, int64_t>> ranges;
  for (const int64_t id : ids) {
    if (ranges.empty() || ranges.back().second + 1 != id) ranges.emplace_back(id, id);
    ranges.back().second = id;
  }
  std::vector<DataFile> files;
  files.reserve(ids.size());
  ReadFiles(ranges, files);
  return files;
}

std::vector<DataFile> FileIndex::AllFiles() const {
  std::vector<DataFile> files;
  // A commit adds a few without moving the rest.
  files.reserve(files_ + (files_ / 16));
  ReadFiles({{{0, std::numeric_limits<int64_t>::max()}}}, files);
  return files;
}

void FileIndex::ReadFiles(std::span<const std::pair<int64_t, int64_t>> ranges,
                          std::vector<DataFile>& files) const {
  catalog_->Read([&] {
    SqliteStatement row = catalog_->db().Prepare(
        fmt::format("SELECT f.data_file_id, path, record_count, file_size_bytes, footer_size, "
                    "shard, hash, positions, partition_key_index, partition_value, row_ids "
                    "FROM ducklake_data_file f CROSS JOIN tarn_file USING (data_file_id) "
                    "LEFT JOIN ducklake_file_partition_value USING (data_file_id) "
                    "WHERE f.table_id = ?1 AND {} AND f.data_file_id BETWEEN ?3 AND ?4 "
                    "ORDER BY f.data_file_id",
                    kVisible));
    for (const auto& [first, last] : ranges) {
      row.Bind(table_id_, snapshot_, first, last);
      while (row.Next()) AddFileRow(row, files);
    }
  });
}

const DataFile* FindUnchanged(std::span<const DataFile> committed, const DataFile& file) {
  const auto old = std::ranges::lower_bound(committed, file.id, {}, &DataFile::id);
  const bool same =
      old != committed.end() && old->id == file.id && old->positions == file.positions;
  return same ? &*old : nullptr;
}

void ExchangeFiles(const Catalog& catalog, const TableVersion& from, const TableVersion& to,
                   std::vector<DataFile>& files) {
  const FileIndex::Ids gone = FileIndex(catalog, from).NotIn(to);
  std::erase_if(files,
                [&](const DataFile& file) { return std::ranges::binary_search(gone, file.id); });
  const FileIndex index(catalog, to);
  const auto staying = std::ssize(files);
  std::ranges::move(index.Files(index.NotIn(from)), std::back_inserter(files));
  std::ranges::inplace_merge(files, files.begin() + staying, {}, &DataFile::id);
}

}  // namespace tarn
