#pragma once

#include <string>
#include <vector>

#include "catalog/table.h"

namespace tarn {

// Outermost folder first.
inline std::vector<std::string> PartitionKeyNames(const TableLayout& layout) {
  std::vector<std::string> names;
  names.reserve(layout.partition_keys.size());
  for (const size_t key : layout.partition_keys) names.push_back(layout.columns[key].name);
  return names;
}

}  // namespace tarn
