#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "catalog/catalog.h"

namespace tarn {

// Finds some of a table's files without listing the rest. Each call is one transaction.
// REQUIRES: the version is pinned, and the catalog outlives this.
class FileIndex {
 public:
  using Ids = std::vector<int64_t>;  // Ascending, which is the order of their commits.

  FileIndex(const Catalog& catalog, const TableVersion& table)
      : catalog_(&catalog),
        table_id_(table.table_id),
        snapshot_(table.snapshot),
        files_(table.files) {}

  Ids All() const;
  // Those that another version of the table does not list. It visits few others.
  Ids NotIn(const TableVersion& other) const;

  // These two also count the files of the table's other versions.
  // The values that one partition key takes, each once, and NULL always.
  PartitionValues ValuesOf(size_t key) const;
  Ids WithValues(size_t key, const PartitionValues& values) const;

  // One column's statistics for each of these files. Those that are missing say nothing.
  std::vector<ColumnStats> Stats(std::span<const int64_t> ids, int64_t column_id) const;
  // Those of these files that the version lists, with only their ids, paths, rows and bytes.
  std::vector<DataFile> Outlines(std::span<const int64_t> ids) const;
  // The same, whole.
  std::vector<DataFile> Files(std::span<const int64_t> ids) const;
  std::vector<DataFile> AllFiles() const;

 private:
  // Appends those whose ids are in each range, from its first to its last.
  void ReadFiles(std::span<const std::pair<int64_t, int64_t>> ranges,
                 std::vector<DataFile>& files) const;

  const Catalog* catalog_;
  int64_t table_id_;
  int64_t snapshot_;
  int64_t files_;
};

// The one of `committed`, which are in the order of their ids, that `file` still is; else null.
const DataFile* FindUnchanged(std::span<const DataFile> committed, const DataFile& file);

// Turns the files of one version of a table into those of another, at the cost of what differs.
void ExchangeFiles(const Catalog& catalog, const TableVersion& from, const TableVersion& to,
                   std::vector<DataFile>& files);

}  // namespace tarn
