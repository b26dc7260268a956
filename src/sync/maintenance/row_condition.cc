#include "sync/maintenance/row_condition.h"

#include <arrow/array/array_primitive.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "lake/arrow_types.h"
#include "sql/file_pruning.h"
#include "sql/sql_budget.h"
#include "sql/table_scan.h"

namespace tarn {
namespace {

// A table of bad rows has the columns row, column, reason and data, then some of its owner's.
constexpr size_t kFirstConstant = 4;

std::string JsonPointer(std::string_view key) {
  std::string pointer = "/";
  for (const char c : key) pointer += c == '~' ? "~0" : c == '/' ? "~1" : std::string(1, c);
  return pointer;
}

}  // namespace

RowCondition::RowCondition(const Resources& resources, std::string table, std::string sql)
    : session_(SqlShare(resources)), table_(std::move(table)), sql_(std::move(sql)) {}

FileIndex::Ids RowCondition::RulesOut(const FileIndex& index, const TableLayout& layout) {
  const std::optional<QueryShape> shape =
      ReadQueryShape(session_, fmt::format("FROM {} WHERE (\n{}\n)", QuoteName(table_), sql_));
  if (!shape || shape->tables.size() != 1) return {};
  FileIndex::Ids possible;
  for (const DataFile& file : PruneFiles(index, layout, shape->tables[0].condition))
    possible.push_back(file.id);
  FileIndex::Ids ruled_out;
  std::ranges::set_difference(index.All(), possible, std::back_inserter(ruled_out));
  return ruled_out;
}

std::vector<EditedFile> RowCondition::Matches(const std::string& folder, const TableLayout& layout,
                                              std::span<const DataFile> files) {
  return Select(ScanSql(session_, folder, layout, files, /*with_row_identity=*/true), files);
}

std::vector<EditedFile> RowCondition::MatchesInRejects(const std::string& folder,
                                                       const TableLayout& layout,
                                                       std::span<const DataFile> files,
                                                       const TableLayout& owner) {
  std::string values;
  for (const Column& column : owner.columns) {
    const std::string name = QuoteName(column.name);
    const std::string value =
        layout.Find(column.name).value_or(0) >= kFirstConstant
            ? "bad." + name
            : fmt::format("json_extract_string(TRY_CAST(bad.data AS JSON), {})",
                          QuoteText(JsonPointer(column.name)));
    values += fmt::format("TRY_CAST({} AS {}) AS {}, ", value, column.type.SqlName(), name);
  }
  const std::string scan = ScanSql(session_, folder, layout, files, /*with_row_identity=*/true);
  return Select(fmt::format("SELECT {}__tarn_file, __tarn_row FROM ({}) bad", values, scan), files);
}

std::vector<EditedFile> RowCondition::Select(const std::string& scan,
                                             std::span<const DataFile> files) {
  // On a line of its own the condition may end in a comment, and is all that an error quotes.
  const std::string rows = fmt::format("({}) AS {}", scan, QuoteName(table_));
  const TextRows described =
      session_.QueryText(fmt::format("DESCRIBE SELECT (\n{}\n) FROM {}", sql_, rows));
  // SQL would take any number but 0 for true.
  if (described.size() != 1 || described[0][1] != "BOOLEAN") {
    throw Error(ErrorKind::kQuery, fmt::format("'{}' is not a condition", sql_))
        .WithHint("compare a column with a value, such as \"id = 7\"");
  }

  std::vector<EditedFile> matches;
  QueryResult result = session_.Query(fmt::format(
      "SELECT __tarn_file, __tarn_row FROM {} WHERE (\n{}\n) ORDER BY ALL", rows, sql_));
  const auto schema = Unwrap(arrow::ImportSchema(result.Schema().get()));
  int64_t last_file = -1;
  while (ArrowOwner<ArrowArray> array = result.Next()) {
    const auto batch = Unwrap(arrow::ImportRecordBatch(array.get(), schema));
    const auto* file = batch->column_data(0)->GetValues<int64_t>(1);
    const auto* row = batch->column_data(1)->GetValues<int64_t>(1);
    for (int64_t i = 0; i < batch->num_rows(); ++i) {
      if (std::exchange(last_file, file[i]) != file[i]) matches.push_back({.file = files[file[i]]});
      matches.back().Edit(row[i], std::nullopt);
    }
  }
  return matches;
}

}  // namespace tarn
