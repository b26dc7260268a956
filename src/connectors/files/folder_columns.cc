#include "connectors/files/folder_columns.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "connectors/column_choice.h"
#include "connectors/files/text/text_column.h"
#include "connectors/values/column_builder.h"
#include "connectors/values/value_text.h"
#include "lake/gather.h"
#include "lake/value_text.h"

namespace tarn::files {

std::vector<SourceColumn> FolderColumns(std::span<const InputFile> files,
                                        const ReadRequest& request) {
  std::vector<SourceColumn> columns;
  std::vector<std::set<std::string_view>> texts;
  for (const InputFile& file : files) {
    for (const FolderValue& value : file.folders) {
      if (!IsPicked(value.column, request)) continue;
      const SourceColumn* column = FindColumn(columns, value.column);
      if (column == nullptr) column = &columns.emplace_back(SourceColumn{.name = value.column});
      texts.resize(columns.size());
      if (value.text) texts[column - columns.data()].insert(*value.text);
    }
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    TextColumn choice(columns[i].name, FindColumn(request.known, columns[i].name), request,
                      Bit(Spelling::kPlain), CanPartitionBy);
    std::vector<Value> values;
    for (const std::string_view text : texts[i]) values.push_back(Value::Bytes(Kind::kText, text));
    Evidence evidence;
    choice.Observe(
        {.first = values.data(), .stride = 1, .size = values.size()}, 0,
        [](size_t) { return "a folder"; }, evidence);
    choice.Decide(evidence, 0, false);
    columns[i] = choice.column();
    columns[i].declared = kFolderColumn;
  }
  return columns;
}

std::shared_ptr<arrow::Array> RepeatFolderValue(const InputFile& file, const SourceColumn& column,
                                                const ReadRequest& request, int64_t rows) {
  const auto found = std::find_if(file.folders.rbegin(), file.folders.rend(), [&](auto& value) {
    return EqualsIgnoringCase(value.column, column.name);
  });
  if (found == file.folders.rend() || !found->text) return nullptr;
  TextColumn choice(column.name, &column, request, Bit(Spelling::kPlain));
  choice.Decide({.has_value = true}, 0, false);
  Arena arena;
  const Value text = Value::Bytes(Kind::kText, arena.Keep(*found->text));
  Value value = text;
  ColumnBuilder builder(choice.MakeConverter());
  if (choice.column().type != column.type || !Respell(choice.reading(), value, arena) ||
      !builder.Stage({.first = &value, .stride = 1, .size = 1})) {
    const Refusal refusal = Refusal::Of(text, column.name, column.type);
    throw Error(ErrorKind::kData, fmt::format("column '{}' in the path '{}': {} {}", column.name,
                                              file.name, DescribeValue(text), refusal.reason))
        .WithHint("rename the folder, or change the column's type with " + refusal.fix);
  }
  OutcomeCounts counts{};
  builder.Commit(counts);
  return TakeRows(*arrow::MakeArray(builder.Finish()), std::vector<uint32_t>(rows));
}

}  // namespace tarn::files
