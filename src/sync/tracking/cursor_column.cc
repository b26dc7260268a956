#include "sync/tracking/cursor_column.h"

#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"
#include "base/number_text.h"
#include "base/text.h"
#include "base/units.h"

namespace tarn {
namespace {

bool IsTime(const DataType& type) { return type.IsTimestamp() || type.id == TypeId::kDate; }

// Calls `use` with a function from a row to its value: a number of CursorValue's, or a view.
template <typename Use>
auto WithValues(const DataType& type, const arrow::Array& array, Use use) {
  const auto numbers = [&]<typename Stored, typename Wide>(Stored, Wide) {
    const auto* const values = array.data()->GetValues<Stored>(1);
    return use([values](int64_t row) { return Wide{values[row]}; });
  };
  switch (type.id) {
    case TypeId::kText:
      return use(
          [&](int64_t row) { return static_cast<const arrow::StringArray&>(array).GetView(row); });
    case TypeId::kDouble:
      return numbers(double{}, double{});
    case TypeId::kUInt64:
      return numbers(uint64_t{}, uint64_t{});
    case TypeId::kUInt32:
      return numbers(uint32_t{}, int64_t{});
    case TypeId::kUInt16:
      return numbers(uint16_t{}, int64_t{});
    case TypeId::kUInt8:
      return numbers(uint8_t{}, int64_t{});
    case TypeId::kInt8:
      return numbers(int8_t{}, int64_t{});
    case TypeId::kInt16:
      return numbers(int16_t{}, int64_t{});
    case TypeId::kInt32:
    case TypeId::kDate:
      return numbers(int32_t{}, int64_t{});
    default:
      return numbers(int64_t{}, int64_t{});
  }
}

template <typename Value>
using Owned = std::conditional_t<std::is_same_v<Value, std::string_view>, std::string, Value>;

int64_t ParseLookback(const Column& column, const std::string& text) {
  const std::optional<int64_t> number = NumberFrom<int64_t>(Trim(text));
  if (text.empty() || number == 0) return 0;
  if (IsTime(column.type)) {
    const int64_t micros = ParseDuration(text).count();
    return column.type.IsTimestamp() ? micros : -FloorDivide(-micros, kMicrosPerDay);
  }
  const bool is_text = column.type.id == TypeId::kText;
  if (!is_text && number && *number > 0) return *number;
  throw Error(ErrorKind::kUsage, fmt::format("--lookback {} does not suit '{}', which is {}", text,
                                             column.name, column.type.SqlName()))
      .WithHint(is_text ? fmt::format("if it holds times, add --type {}=TIMESTAMPTZ", column.name)
                        : "give a whole number of the column's own units, as in --lookback 1000");
}

}  // namespace

CursorColumn::CursorColumn(Column column, const std::string& lookback)
    : column_(std::move(column)) {
  const DataType& type = column_.type;
  if (!type.IsInteger() && !IsTime(type) && type.id != TypeId::kDouble &&
      type.id != TypeId::kText) {
    throw Error(ErrorKind::kUsage,
                fmt::format("'{}' is {}, which cannot be a cursor", column_.name, type.SqlName()))
        .WithHint("give --cursor an integer, a DOUBLE, a date, a timestamp or text");
  }
  lookback_ = ParseLookback(column_, lookback);
}

std::vector<uint32_t> CursorColumn::RowsFrom(const arrow::Array& values,
                                             const CursorValue& least) const {
  return WithValues(column_.type, values, [&](auto value) {
    const auto& bound = std::get<Owned<decltype(value(0))>>(least);
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < values.length(); ++row) {
      if (values.IsNull(row) || !(value(row) < bound)) rows.push_back(row);
    }
    return rows;
  });
}

std::optional<CursorValue> CursorColumn::Greatest(const arrow::Array& values) const {
  std::optional<CursorValue> greatest =
      WithValues(column_.type, values, [&](auto value) -> std::optional<CursorValue> {
        using Value = decltype(value(0));
        int64_t best = -1;
        for (int64_t row = 0; row < values.length(); ++row) {
          if (values.IsNull(row)) continue;
          if constexpr (std::is_same_v<Value, double>) {
            if (!std::isfinite(value(row))) continue;
          }
          if (best < 0 || value(best) < value(row)) best = row;
        }
        if (best < 0) return std::nullopt;
        return Owned<Value>(value(best));
      });
  if (!greatest || !IsTime(column_.type)) return greatest;
  const int64_t now = column_.type.IsTimestamp() ? Now() : FloorDivide(Now(), kMicrosPerDay);
  return std::min(std::get<int64_t>(*greatest), now);
}

std::optional<CursorValue> CursorColumn::Start(const CursorValue& last) const {
  if (const auto* const real = std::get_if<double>(&last))
    return *real - static_cast<double>(lookback_);
  if (const auto* const natural = std::get_if<uint64_t>(&last))
    return *natural - std::min<uint64_t>(*natural, lookback_);
  const auto* const whole = std::get_if<int64_t>(&last);
  if (whole == nullptr) return last;
  // Databases spell earlier years each in their own way.
  const int64_t first_day = DayOfDate({.year = 1000, .month = 1, .day = 3});
  const int64_t first_time = column_.type.IsTimestamp() ? first_day * kMicrosPerDay : first_day;
  const int64_t least = IsTime(column_.type) ? first_time : INT64_MIN;
  if (*whole < least + lookback_) return std::nullopt;
  return *whole - lookback_;
}

std::string CursorColumn::Spell(const CursorValue& value) const {
  if (!IsTime(column_.type)) return Store(value);
  const int64_t time = std::get<int64_t>(value);
  return column_.type.IsTimestamp() ? FormatTimestamp(time) : FormatDate(time);
}

std::string CursorColumn::Store(const CursorValue& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::optional<CursorValue> CursorColumn::Load(const std::string& text) const {
  if (text.empty()) return std::nullopt;
  switch (column_.type.id) {
    case TypeId::kText:
      return text;
    case TypeId::kDouble:
      return NumberFrom<double>(text);
    case TypeId::kUInt64:
      return NumberFrom<uint64_t>(text);
    default:
      return NumberFrom<int64_t>(text);
  }
}

}  // namespace tarn
