#include "sql/result_writer.h"

#include <array>

#include "base/error.h"
#include "sql/formats/formats.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

bool OnlyReportsSuccess(const ValuePrinter& table) {
  const std::vector<ValuePrinter>& columns = table.children();
  return columns.empty() ||
         (columns.size() == 1 && (columns[0].name() == "Count" || columns[0].name() == "Success"));
}

}  // namespace

std::optional<Format> FormatNamed(std::string_view name) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"table", "json", "jsonl", "csv", "markdown", "parquet", "arrow"});
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (kNames[i] == name) return static_cast<Format>(i);
  }
  return std::nullopt;
}

// Without it, DuckDB hands some values over rounded or as raw bytes.
SqlSettings ExactResults() { return {{"arrow_lossless_conversion", "true"}}; }

bool WriteRows(SqlSession& session, const std::string& statement, const ResultStyle& style,
               const ByteSink& sink) {
  const bool is_query = IsQuery(statement);
  if (style.encoder && is_query) {
    style.encoder->Write(session, statement, sink);
    return true;
  }
  if (style.format == Format::kParquet && is_query) {
    WriteParquet(session, statement, sink);
    return true;
  }
  QueryResult result = session.Query(statement);
  const ArrowOwner<ArrowSchema> schema = result.Schema();
  if (!is_query && OnlyReportsSuccess(ValuePrinter(*schema))) {
    while (result.Next()) {
    }
    return false;
  }
  switch (style.format) {
    case Format::kParquet:
      throw Error(ErrorKind::kQuery, "only the rows of a query can be written as Parquet")
          .WithHint("use another --format");
    case Format::kArrow:
      WriteArrowStream(*schema, result, sink);
      break;
    case Format::kTable:
      WriteTable(ValuePrinter(*schema), result, style.terminal_width, sink);
      break;
    default:
      WriteLines(ValuePrinter(*schema), result, style, sink);
  }
  return true;
}

}  // namespace tarn
