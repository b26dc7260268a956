#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "sql/session.h"

namespace tarn {

enum class Format : uint8_t { kTable, kJson, kJsonLines, kCsv, kMarkdown, kParquet, kArrow };

// Nullopt unless it is a value of --format.
std::optional<Format> FormatNamed(std::string_view name);

struct ResultStyle {
  Format format = Format::kTable;
  // If not 0, a table fits itself to a terminal of this width and shows only its ends.
  size_t terminal_width = 0;
  // The rest is for CSV.
  bool header = true;
  std::string separator = ",";
  std::string null_text;
  // Marks the file as UTF-8, and puts an apostrophe before text that would run as a formula.
  bool for_spreadsheet = false;
};

using ByteSink = std::function<void(std::string_view)>;

// The settings that a session needs for WriteRows.
SqlSettings ExactResults();

// Runs a statement and writes its rows, in bounded memory. Returns false, and writes nothing, for
// one that only reports its success, such as SET or CREATE.
bool WriteRows(SqlSession& session, const std::string& statement, const ResultStyle& style,
               const ByteSink& sink);

}  // namespace tarn
