#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <unordered_map>

#include "catalog/catalog_writer.h"
#include "lake/held_table.h"

namespace tarn {

// A StatsFinder for a table's current version, which fetches each column once. Not thread-safe.
class CommittedStats {
 public:
  CommittedStats(Lake& lake, const HeldTable& table) : lake_(&lake), table_(&table) {}

  const ColumnStats* operator()(const DataFile& file, size_t column) {
    const auto [stats, is_new] = by_column_.try_emplace(column);
    const std::optional<TableVersion>& version = table_->version();
    if (is_new && version)
      stats->second = lake_->catalog().Stats(*version, table_->layout().ColumnIds()[column]);
    const auto found = stats->second.find(file.id);
    return found == stats->second.end() ? nullptr : &found->second;
  }

 private:
  Lake* lake_;
  const HeldTable* table_;
  std::map<size_t, std::unordered_map<int64_t, ColumnStats>> by_column_;  // Then by file.
};

}  // namespace tarn
