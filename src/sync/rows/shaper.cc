#include "sync/rows/shaper.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "lake/arrow_types.h"
#include "lake/convert.h"
#include "lake/gather.h"
#include "lake/partition_folders.h"
#include "lake/value_text.h"
#include "sync/plan/named_columns.h"
#include "sync/rows/date_parts.h"

namespace tarn {
namespace {

size_t FindForPartition(const TableLayout& layout, const std::string& name) {
  if (const std::optional<size_t> found = layout.Find(name)) return *found;
  throw Error(ErrorKind::kUsage, fmt::format("there is no column '{}' to partition by", name))
      .WithHint(SuggestName(name, layout.ColumnNames(), "columns"));
}

Column ConstantColumn(const std::string& name, const TableOptions& options) {
  const std::string stated = options.TypeOf(name);
  const std::optional<DataType> type = stated.empty() ? DataType() : ParseSqlType(stated);
  if (!type || !CanPartitionBy(*type)) {
    throw Error(ErrorKind::kUsage, fmt::format("the constant '{}' cannot be a {}", name, stated))
        .WithHint("a constant is text, an integer, a boolean or a date");
  }
  return {.name = name, .type = *type};
}

}  // namespace

TableLayout BuildLayout(std::vector<Column> columns, std::span<const std::string> constants,
                        const TableOptions& options) {
  TableLayout layout = {.columns = std::move(columns)};
  for (const std::string& name : constants) {
    if (const std::optional<size_t> other = layout.Find(name)) {
      const std::string& column = layout.columns[*other].name;
      throw Error(ErrorKind::kUsage,
                  fmt::format("the constant '{}' has the name of column '{}'", name, column))
          .WithHint(fmt::format("give the constant another name, or --exclude {}", column));
    }
    layout.columns.push_back(ConstantColumn(name, options));
  }
  for (const PartitionKey& key : options.partition_by) {
    if (key.part != DatePart::kNone) {
      if (layout.Find(key.name)) {
        throw Error(ErrorKind::kUsage, fmt::format("the table has a column '{}' already", key.name))
            .WithHint("give the date part another name, as in --partition-by 'NAME=date(COLUMN)'");
      }
      const DataType type = TypeOfPart(key.part, layout.columns[FindForPartition(layout, key.of)]);
      layout.columns.push_back({.name = key.name, .type = type});
    }
    const size_t column = FindForPartition(layout, key.name);
    if (layout.IsPartitionKey(column)) {
      throw Error(ErrorKind::kUsage, fmt::format("--partition-by names '{}' twice", key.name))
          .WithHint("name it once");
    }
    layout.partition_keys.push_back(column);
  }
  CheckLayout(layout);
  if (options.retain && !RetainedKey(layout)) {
    throw Error(ErrorKind::kUsage, "--retain needs a table that is partitioned by a date")
        .WithHint("add one, as in --partition-by 'day=date(COLUMN)'");
  }
  return layout;
}

std::optional<size_t> RetainedKey(const TableLayout& layout) {
  for (size_t key = 0; key < layout.partition_keys.size(); ++key) {
    if (layout.columns[layout.partition_keys[key]].type.id == TypeId::kDate) return key;
  }
  return std::nullopt;
}

bool IsRetained(const TableLayout& layout, const DataFile& file, std::optional<int64_t> first_day) {
  const std::optional<size_t> key = first_day ? RetainedKey(layout) : std::nullopt;
  const std::optional<int64_t> day =
      key ? ParseDate(file.partition[*key].value_or("")) : std::nullopt;
  return !day || day >= first_day;
}

const Column& KeyColumn(const TableLayout& layout, const std::string& name) {
  return layout.columns[FindNamedColumn(layout, "--key", name)];
}

Shaper::Shaper(std::span<const Column> input, const TableLayout& layout,
               const TableOptions& options, const Constants& constants,
               std::optional<int64_t> first_day)
    : layout_(layout),
      schema_(ArrowSchemaOf(layout.columns)),
      timezone_(options.timezone),
      first_day_(first_day) {
  std::unordered_map<std::string, Origin> origins;
  for (int index = 0; const Column& column : input)
    origins[Lowercase(column.name)] = {.input = index++};
  for (const auto& [name, value] : constants) origins[Lowercase(name)] = {.constant = value};
  for (const PartitionKey& key : options.partition_by) {
    if (key.part == DatePart::kNone) continue;
    origins[Lowercase(key.name)] = {.part = key.part, .part_of = FindForPartition(layout, key.of)};
  }
  for (const Column& column : layout.columns) origins_.push_back(origins[Lowercase(column.name)]);
}

Rows Shaper::Shape(Rows rows) const {
  const int64_t length = rows.values->num_rows();
  arrow::ArrayVector columns;
  for (const Origin& origin : origins_) {
    const Column& column = layout_.columns[columns.size()];
    if (origin.input) {
      columns.push_back(ConvertExactly(rows.values->column(*origin.input), column));
    } else if (origin.part != DatePart::kNone) {
      columns.push_back(TakePart(origin.part, layout_.columns[origin.part_of],
                                 *columns[origin.part_of], timezone_));
    } else {
      columns.push_back(RepeatValue(column.type, origin.constant, length));
    }
  }
  rows.values = arrow::RecordBatch::Make(schema_, length, std::move(columns));
  return Retain(std::move(rows));
}

Rows Shaper::Retain(Rows rows) const {
  const std::optional<size_t> key = RetainedKey(layout_);
  if (!first_day_ || !key) return rows;
  const auto& days =
      static_cast<const arrow::Date32Array&>(*rows.values->columns()[layout_.partition_keys[*key]]);
  std::vector<uint32_t> retained;
  for (uint32_t row = 0; row < rows.positions.size(); ++row) {
    if (days.IsNull(row) || days.Value(row) >= *first_day_) retained.push_back(row);
  }
  return retained.size() == rows.positions.size() ? std::move(rows) : TakeRows(rows, retained);
}

}  // namespace tarn
