#include "catalog/table.h"

#include <algorithm>

#include "base/text.h"

namespace tarn {
namespace {

int64_t CountIds(const DataType& type) {
  int64_t count = 1;
  for (const Column& child : type.children) count += CountIds(child.type);
  return count;
}

}  // namespace

std::optional<size_t> TableLayout::Find(std::string_view name) const {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (EqualsIgnoringCase(columns[i].name, name)) return i;
  }
  return std::nullopt;
}

std::vector<std::string> TableLayout::ColumnNames() const {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  return names;
}

bool TableLayout::IsPartitionKey(size_t column) const {
  return std::ranges::find(partition_keys, column) != partition_keys.end();
}

std::vector<size_t> TableLayout::StoredColumns() const {
  std::vector<size_t> stored;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!IsPartitionKey(i)) stored.push_back(i);
  }
  return stored;
}

std::vector<int64_t> TableLayout::ColumnIds() const {
  std::vector<int64_t> ids;
  int64_t next = 1;
  for (const Column& column : columns) {
    ids.push_back(next);
    next += CountIds(column.type);
  }
  return ids;
}

}  // namespace tarn
