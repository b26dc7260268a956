#include "connectors/mysql/slice_decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "connectors/values/value_text.h"

namespace tarn::mysql {
namespace {

RowBlock BlockFor(const Relation& relation) {
  std::vector<size_t> slots(relation.fetches.size());
  std::iota(slots.begin(), slots.end(), 0);
  return {relation.fetches.size(), std::move(slots)};
}

// By its key, or failing that by its place.
std::string DescribeRow(const Relation& relation, const RowBlock& block, size_t row) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < relation.primary_key.size(); ++i) {
    const std::string& name = relation.primary_key[i];
    size_t slot =
        std::ranges::find(relation.columns, name, [](auto& plan) { return plan.column.name; }) -
        relation.columns.begin();
    if (slot == relation.columns.size()) {
      if (relation.key.empty()) continue;
      slot = relation.key[i].fetch;
    }
    parts.push_back(fmt::format("{} = {}", name, DescribeValue(block.Column(slot)[row])));
  }
  return parts.empty() ? fmt::format("row {}", block.Id(row))
                       : fmt::format("the row ({})", Join(parts, ", "));
}

BatchBuilder BuilderFor(const Relation& relation, bool keep_bad_rows) {
  std::vector<SourceColumn> columns;
  std::vector<Converter> converters;
  for (const ColumnPlan& plan : relation.columns) {
    columns.push_back(plan.column);
    converters.emplace_back(plan.target, plan.zone);
  }
  const auto refuse = [&](size_t index, const Value& misfit) {
    const SourceColumn& column = relation.columns[index].column;
    return Refusal::Of(misfit, column.name, column.type);
  };
  return {std::move(columns),
          std::move(converters),
          {.label = relation.label,
           .keep_bad_rows = keep_bad_rows,
           .name_row = std::bind_front(DescribeRow, std::cref(relation)),
           .refuse = refuse}};
}

}  // namespace

SliceDecoder::SliceDecoder(const Relation& relation, bool keep_bad_rows)
    : relation_(relation),
      block_(BlockFor(relation)),
      builder_(BuilderFor(relation, keep_bad_rows)),
      zero_dates_(relation.columns.size()) {}

std::vector<RangeSum> SliceDecoder::Read(Connection& connection, const std::string& condition,
                                         bool summed,
                                         const std::function<void(SourceBatch)>& sink) {
  RangeSummer summer(relation_);
  std::optional<RowParser> parser;
  std::vector<Value> values(relation_.fetches.size());
  int64_t count = 0;
  const auto end_block = [&](bool is_last) {
    ThrowIfInterrupted();
    builder_.Add(block_);
    block_.Clear();
    if (is_last ? !builder_.Empty() : builder_.Full()) sink(builder_.Finish());
  };
  connection.Stream(
      relation_.Select(condition),
      [&](const std::vector<Field>& fields) { parser.emplace(fields, relation_.fetches); },
      [&](std::string_view row) {
        char* const room = block_.arena().Allocate(parser->TextRoom(row));
        const std::string_view text = parser->Parse(row, room, values.data());
        const Position position = summed ? summer.Add(*parser, text) : 0;
        std::ranges::copy(values, block_.AddRow(position, ++count));
        if (block_.Full()) end_block(false);
      });
  end_block(true);
  for (size_t i = 0; i < zero_dates_.size(); ++i) zero_dates_[i] += parser->zero_dates(i);
  return summer.Finish();
}

}  // namespace tarn::mysql
