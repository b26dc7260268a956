#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "connectors/sqlite/scan/scanner.h"

namespace tarn::fuzz {

inline constexpr Resources kSmallMachine = {.threads = 1, .memory_bytes = 1 << 30};

// A table as a scanner delivers it, with every value spelled exactly.
struct SqliteRows {
  std::vector<std::string> all;  // Sorted.
  std::map<Position, std::vector<std::string>> by_page;
  std::vector<Range> ranges;  // Sorted.

  SqliteRows(sqlite::Scanner& scanner, const sqlite::Relation& relation) {
    const auto add = [&](RowBlock& block) {
      for (size_t row = 0; row < block.rows(); ++row) {
        std::string text = relation.rowid_index ? std::to_string(block.Id(row)) : "";
        for (size_t column = 0; column < relation.columns.size(); ++column) {
          const Value& value = block.Column(column)[row];
          text += "|" + std::to_string(static_cast<int>(value.kind)) + ":";
          text += value.IsNumber() ? std::to_string(value.bits) : std::string(value.bytes());
        }
        all.push_back(text);
        by_page[block.positions()[row]].push_back(text);
      }
    };
    for (const sqlite::Scanner::Share& share : scanner.Split(std::nullopt)) {
      for (const Range& range : scanner.Scan(share, 0, add)) ranges.push_back(range);
    }
    std::ranges::sort(all);
    std::ranges::sort(ranges, {}, [](const Range& range) { return range.positions.first; });
  }
};

}  // namespace tarn::fuzz
