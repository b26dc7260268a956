#include "connectors/values/batch_builder.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <optional>
#include <utility>

#include "base/error.h"
#include "connectors/values/batch_size.h"
#include "connectors/values/json.h"
#include "connectors/values/value_text.h"
#include "lake/arrow_types.h"

namespace tarn {

Error BadRowError(const BadRow& bad, const std::string& label, std::string_view fix) {
  const std::string place = label.empty() ? bad.row : fmt::format("{} of {}", bad.row, label);
  const std::string column = bad.column.empty() ? "" : fmt::format("column '{}' in ", bad.column);
  const std::string remedy =
      fix.empty() ? "correct the row"
                  : fmt::format("correct the value, change the column's type with {}", fix);
  return Error(ErrorKind::kData, fmt::format("{}{}: {}", column, place, bad.reason))
      .WithHint(remedy + ", or set such rows aside with --bad-rows keep");
}

std::shared_ptr<arrow::Schema> SchemaOf(std::span<const SourceColumn> columns) {
  std::vector<Column> fields;
  for (const SourceColumn& column : columns)
    fields.push_back({.name = column.name, .type = column.type});
  return ArrowSchemaOf(fields);
}

BatchBuilder::BatchBuilder(std::vector<SourceColumn> columns, std::vector<Converter> converters,
                           Policy policy)
    : policy_(std::move(policy)), columns_(std::move(columns)), counts_(columns_.size()) {
  for (Converter& converter : converters) builders_.emplace_back(std::move(converter));
  schema_ = SchemaOf(columns_);
}

void BatchBuilder::Add(RowBlock& block) {
  if (!Stage(block)) {
    RemoveBadRows(block);
    const bool staged = Stage(block);
    assert(staged);
  }
  for (size_t i = 0; i < builders_.size(); ++i) builders_[i].Commit(counts_[i]);
  std::vector<Position>& positions = batch_.rows.positions;
  positions.insert(positions.end(), block.positions().begin(), block.positions().end());
}

bool BatchBuilder::Stage(const RowBlock& block) {
  for (size_t i = 0; i < builders_.size(); ++i) {
    if (!builders_[i].Stage(block.Column(i))) return false;
  }
  return true;
}

void BatchBuilder::RemoveBadRows(RowBlock& block) {
  std::vector<size_t> bad_rows;
  for (size_t row = 0; row < block.rows(); ++row) {
    std::optional<std::pair<size_t, Refusal>> culprit;
    for (size_t column = 0; column < builders_.size(); ++column) {
      const Value& value = block.Column(column)[row];
      if (builders_[column].converter().Convert(value) != Outcome::kMisfit) continue;
      Refusal refusal = policy_.refuse(column, value);
      if (!culprit) culprit.emplace(column, std::move(refusal));
    }
    if (!culprit) continue;
    Reject(block, row, culprit->first, culprit->second);
    bad_rows.push_back(row);
  }
  block.RemoveRows(bad_rows);
}

void BatchBuilder::Reject(const RowBlock& block, size_t row, size_t column,
                          const Refusal& refusal) {
  const Value& value = block.Column(column)[row];
  BadRow bad{.position = block.positions()[row],
             .row = policy_.name_row(block, row),
             .column = columns_[column].name,
             .reason = DescribeValue(value) + " " + refusal.reason};
  if (!policy_.keep_bad_rows) throw BadRowError(bad, policy_.label, refusal.fix);
  bad.data = RowAsJson(columns_, block, row);
  bad_bytes_ += sizeof bad + bad.data.size();
  batch_.bad_rows.push_back(std::move(bad));
}

bool BatchBuilder::Full() const {
  size_t bytes = bad_bytes_;
  for (const ColumnBuilder& builder : builders_) bytes += builder.committed_bytes();
  return bytes >= BatchSize(builders_.size()) ||
         batch_.rows.positions.size() * sizeof(Position) >= BatchSize(1);
}

SourceBatch BatchBuilder::Finish() {
  arrow::ArrayDataVector arrays;
  for (ColumnBuilder& builder : builders_) arrays.push_back(builder.Finish());
  SourceBatch batch = std::exchange(batch_, {});
  const size_t rows = batch.rows.positions.size();
  batch.rows.values = arrow::RecordBatch::Make(schema_, rows, std::move(arrays));
  batch_.rows.positions.reserve(rows + (rows / 8));
  bad_bytes_ = 0;
  return batch;
}

}  // namespace tarn
