#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tarn {

class Source;

struct PartitionSuggestion {
  int64_t rows = 0;               // Estimated.
  std::vector<std::string> keys;  // As --partition-by takes them; none for a small table.
  int64_t partitions = 1;         // Estimated; 0 if the keys are the source's own.
  std::vector<std::string> columns;
};

// Samples a few megabytes from across the table, and picks a text column with few values and a
// part of a time column, as far as partitions stay large enough to be worth a file each. A source
// that has partitions keeps them.
PartitionSuggestion SuggestPartitions(Source& source, const std::string& table);

}  // namespace tarn
