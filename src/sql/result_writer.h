#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "sql/session.h"

namespace tarn {

enum class Format : uint8_t { kTable, kJson, kJsonLines, kCsv, kMarkdown, kParquet, kArrow };

// Nullopt unless it is a value of --format.
std::optional<Format> FormatNamed(std::string_view name);

using ByteSink = std::function<void(std::string_view)>;

// A format that is not this folder's. Any thread may call it.
class RowEncoder {
 public:
  virtual ~RowEncoder() = default;
  // Encoders with the same name write the same bytes.
  virtual std::string Name() const = 0;
  virtual void Write(SqlSession& session, const std::string& query, const ByteSink& sink) const = 0;
};

struct ResultStyle {
  Format format = Format::kTable;
  std::shared_ptr<const RowEncoder> encoder;  // If set, it writes queries in place of `format`.
  // If not 0, a table fits itself to a terminal of this width and shows only its ends.
  size_t terminal_width = 0;
  // The rest is for CSV.
  bool header = true;
  std::string separator = ",";
  std::string null_text;
  // Marks the file as UTF-8, and puts an apostrophe before text that would run as a formula.
  bool for_spreadsheet = false;
};

// The settings that a session needs for WriteRows.
SqlSettings ExactResults();

// Runs a statement and writes its rows, in bounded memory. Returns false, and writes nothing, for
// one that only reports its success, such as SET or CREATE.
bool WriteRows(SqlSession& session, const std::string& statement, const ResultStyle& style,
               const ByteSink& sink);

}  // namespace tarn
