#include "connectors/postgres/types/row_decoder.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.h"
#include "connectors/values/batch_builder.h"
#include "connectors/values/batch_size.h"
#include "connectors/values/json.h"
#include "connectors/values/value_text.h"
#include "lake/arrow_types.h"

namespace tarn::postgres {
namespace {

// A row of one block, with every value as text.
RowBlock AsText(const ColumnPlans& plans, std::string_view fields) {
  std::vector<size_t> slots(plans.columns.size());
  std::iota(slots.begin(), slots.end(), 0);
  RowBlock block(slots.size(), slots);
  Value* value = block.AddRow(0, 0);
  for (const ColumnPlan& plan : plans.columns) {
    std::optional<std::string_view> text = TakeValue(fields);
    if (text && plan.binary) {
      const bool is_array = plan.column.type.id == TypeId::kList;
      text = block.arena().Keep(BinaryAsText(plan.wire, is_array, *text));
    }
    *value++ = text ? Value::Bytes(Kind::kText, *text) : Value();
  }
  return block;
}

}  // namespace

RowDecoder::RowDecoder(const ColumnPlans& plans, std::string label, bool keep_bad_rows)
    : plans_(plans),
      label_(std::move(label)),
      keep_bad_rows_(keep_bad_rows),
      full_bytes_(BatchSize(plans.columns.size())) {
  std::vector<Column> fields;
  for (const ColumnPlan& plan : plans.columns) {
    fields.push_back({.name = plan.column.name, .type = plan.column.type});
    columns_.emplace_back(plan, plans);
  }
  schema_ = ArrowSchemaOf(fields);
}

size_t RowDecoder::Decode(std::string_view fields) {
  for (ColumnDecoder& column : columns_) {
    if (!column.AddFrom(fields)) return &column - columns_.data();
  }
  return columns_.size();
}

void RowDecoder::Reject(std::string_view fields, size_t culprit, Position position,
                        std::string place) {
  for (ColumnDecoder& column : columns_) column.array().Truncate(batch_.rows.positions.size());
  const RowBlock row = AsText(plans_, fields);
  std::vector<SourceColumn> columns;
  std::vector<std::string> key;
  for (const ColumnPlan& plan : plans_.columns) {
    const Value& value = row.Column(columns.size())[0];
    columns.push_back(plan.column);
    if (!plan.in_key) continue;
    const bool is_number = plan.wire >= Wire::kInt2 && plan.wire <= Wire::kOid;
    key.push_back(fmt::format("{}={}", plan.column.name,
                              is_number ? std::string(value.bytes()) : DescribeValue(value)));
  }
  const Value& misfit = row.Column(culprit)[0];
  const Refusal refusal = Refusal::Of(misfit, columns[culprit].name, columns[culprit].type);
  BadRow bad = {.position = position,
                .row = key.empty() ? std::move(place) : "row " + Join(key, ", "),
                .column = columns[culprit].name,
                .reason = DescribeValue(misfit) + " " + refusal.reason};
  if (!keep_bad_rows_) throw BadRowError(bad, label_, refusal.fix);
  bad.data = RowAsJson(columns, row, 0);
  bytes_ += sizeof bad + bad.data.size();
  batch_.bad_rows.push_back(std::move(bad));
}

SourceBatch RowDecoder::Finish() {
  arrow::ArrayDataVector arrays;
  for (ColumnDecoder& column : columns_) arrays.push_back(column.array().Finish());
  SourceBatch batch = std::exchange(batch_, {});
  const int64_t rows = std::ssize(batch.rows.positions);
  batch.rows.values = arrow::RecordBatch::Make(schema_, rows, std::move(arrays));
  batch_.rows.positions.reserve(rows + (rows / 8));
  bytes_ = 0;
  return batch;
}

}  // namespace tarn::postgres
