#include "sync/rows/value_span.h"

#include <arrow/array.h>

#include <algorithm>
#include <charconv>

#include "lake/value_text.h"

namespace tarn {

ValueSpan ValueSpan::Of(const DataType& type, int64_t column_id, std::span<const DataFile> files) {
  ValueSpan span;
  span.type_ = type;
  for (const DataFile& file : files) {
    const auto stats = std::ranges::find(file.stats, column_id, &ColumnStats::column_id);
    const bool known = stats != file.stats.end();
    span.has_null_ = span.has_null_ || !known || stats->nulls > 0;
    span.Widen(known ? span.RankOf(stats->min) : std::nullopt);
    span.Widen(known ? span.RankOf(stats->max) : std::nullopt);
  }
  return span;
}

ValueSpan ValueSpan::Of(const DataType& type, const arrow::Array& values) {
  ValueSpan span;
  span.type_ = type;
  span.has_null_ = values.null_count() > 0;
  span.bounded_ = type.IsTimestamp() || CanPartitionBy(type);
  for (int64_t row = 0; row < values.length() && span.bounded_; ++row) {
    if (values.IsNull(row)) continue;
    span.Widen(span.RankOf(type.IsTimestamp()
                               ? IntegerText(type, values.data()->GetValues<int64_t>(1)[row])
                               : ValueText(type, values, row)));
  }
  return span;
}

ValueSpan ValueSpan::From(const DataType& type, const std::string& least) {
  ValueSpan span;
  span.type_ = type;
  span.has_null_ = span.endless_ = true;
  span.least_ = span.RankOf(least);
  span.bounded_ = span.least_.has_value();
  return span;
}

bool ValueSpan::MayMeet(const ColumnStats& stats) const {
  const std::optional<Rank> least = RankOf(stats.min);
  const std::optional<Rank> greatest = RankOf(stats.max);
  if (!bounded_ || !least || !greatest || (has_null_ && stats.nulls > 0)) return true;
  return (endless_ || least <= greatest_) && least_ <= greatest;
}

void ValueSpan::Widen(const std::optional<Rank>& rank) {
  bounded_ = bounded_ && rank;
  if (!least_ || rank < least_) least_ = rank;
  greatest_ = std::max(greatest_, rank);
}

std::optional<ValueSpan::Rank> ValueSpan::RankOf(const std::optional<std::string>& bound) const {
  if (!bound) return std::nullopt;
  if (type_.IsInteger()) {
    int64_t number = 0;
    const auto parsed = std::from_chars(bound->data(), std::to_address(bound->end()), number);
    return parsed.ec == std::errc() ? std::optional(Rank(number, "")) : std::nullopt;
  }
  // Times sort as their text does while the year has four digits and is not before Christ.
  const bool is_plain_time = (type_.IsTimestamp() || type_.id == TypeId::kDate) &&
                             bound->find('-') == 4 && bound->find('(') == std::string::npos;
  if (is_plain_time || type_.id == TypeId::kText) return Rank(0, *bound);
  return std::nullopt;
}

}  // namespace tarn
