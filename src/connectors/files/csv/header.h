#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/files/csv/records.h"
#include "connectors/files/csv/settings.h"
#include "connectors/files/input_file.h"

namespace tarn::files {

// What the first lines of a CSV file say of the rest.
struct Header {
  Punctuation punctuation;
  std::vector<std::string> names;   // Empty if the file has no rows.
  std::vector<std::string> fields;  // The same as they were written, if they were.
  size_t bytes = 0;                 // Before the first row of data.
  bool has_title = false;  // Some of those are not the names, and were not skipped by choice.

  // `text` is that of a Chunk. Throws kData where it could be read in two ways.
  static Header Of(std::string_view text, const CsvSettings& settings, const InputFile& file);
};

// Why reading stops at a line.
Error BrokenQuote(const InputFile& file, int64_t line);

}  // namespace tarn::files
