#include "connectors/sqlite/cursor_filter.h"

#include <fmt/format.h>

#include <cmath>

#include "base/calendar.h"
#include "base/text.h"
#include "connectors/source_query.h"
#include "connectors/values/converter.h"

namespace tarn::sqlite {
namespace {

// SQLite puts numbers before text and text before blobs, so `x >= 5` takes all text, and `x < ''`
// all numbers.

// A time is written with its date first, in any zone, or is a number in `unit`.
std::string TimeCondition(const std::string& name, int64_t micros, TimeUnit unit) {
  constexpr double kJulianDayOf1970 = 2440587.5;
  const int64_t day = FloorDivide(micros, kMicrosPerDay) - 2;
  const std::string written = fmt::format("{} >= '{}'", name, FormatDate(day));
  if (unit == TimeUnit::kNone) return fmt::format("{} OR {} < '0000-'", written, name);
  const double seconds = std::floor(static_cast<double>(micros) / kMicrosPerSecond) - 1;
  double number = seconds;
  if (unit == TimeUnit::kEpochMillis) number = seconds * 1000;
  if (unit == TimeUnit::kJulianDays) number = (seconds / 86400) + kJulianDayOf1970;
  return fmt::format("{} >= {}", name, number);
}

std::string Condition(const Snapshot& snapshot, const RelationColumn& column,
                      const CursorBound& bound, const DataType& type, std::string_view stated) {
  const std::string name = QuoteName(column.name) + " COLLATE BINARY";
  const TimeUnit unit = ValueTarget::Parse(stated).value_or(ValueTarget()).unit;
  const bool compares_as_text = AffinityOf(column.declared) == Affinity::kText;
  if (type.id == TypeId::kText) {
    const bool in_byte_order = compares_as_text && snapshot.encoding() == TextEncoding::kUtf8 &&
                               bound.text.find('\0') == std::string::npos;
    return in_byte_order ? fmt::format("{} >= {}", name, QuoteText(bound.text)) : "";
  }
  const bool is_time = type.IsTimestamp() || type.id == TypeId::kDate;
  if (compares_as_text && (!is_time || unit != TimeUnit::kNone)) return "";
  if (is_time) {
    const int64_t time = std::get<int64_t>(bound.least);
    return TimeCondition(name, type.IsTimestamp() ? time : time * kMicrosPerDay, unit);
  }
  // SQLite may read a long decimal as a neighbouring double.
  if (const auto* const real = std::get_if<double>(&bound.least))
    return fmt::format("{} >= {}", name, *real - (std::abs(*real) * 1e-14));
  return fmt::format("{} >= {}", name, bound.text);
}

}  // namespace

std::optional<Relation> FilterByCursor(const Snapshot& snapshot, Relation relation,
                                       const CursorBound& bound, const DataType& type,
                                       std::string_view stated) {
  const RelationColumn& column = relation.columns.at(bound.column);
  std::string condition = Condition(snapshot, column, bound, type, stated);
  // A view's or query's column may have a text affinity that it does not declare.
  if (condition.empty() || (relation.root_page == 0 && column.declared.empty()))
    return std::nullopt;
  if (!column.is_rowid) condition += fmt::format(" OR {} IS NULL", QuoteName(column.name));

  std::string_view select = relation.select;
  if (relation.root_page != 0) {
    select.remove_suffix(kNotIndexed.size());
    relation.select = fmt::format("{} WHERE {}", select, condition);
  } else {
    relation.select = fmt::format("SELECT * FROM {} WHERE {}", AsSubquery(select), condition);
  }
  try {
    snapshot.db().Prepare(relation.select);
  } catch (const SqliteError&) {
    return std::nullopt;  // Such as for a collation that only the database's own program has.
  }
  return relation;
}

}  // namespace tarn::sqlite
