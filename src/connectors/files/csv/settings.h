#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/files/text/text_column.h"
#include "connectors/source.h"

namespace tarn::files {

// What --csv states. What it does not is read off each file.
struct CsvSettings {
  std::optional<char> separator;
  char quote = '"';
  std::optional<int64_t> skip;
  std::optional<bool> header;
  std::optional<bool> totals;
  std::optional<bool> units;
  std::optional<bool> repeats;
  std::vector<std::string> symbols;  // Those that may stand beside a number.
  std::string null;
  std::string encoding;
  Spellings spellings = ~0U;

  // Throws kUsage.
  static CsvSettings Of(const ReadRequest& request);
};

}  // namespace tarn::files
