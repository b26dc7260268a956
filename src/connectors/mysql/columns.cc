#include "connectors/mysql/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "connectors/column_choice.h"

namespace tarn::mysql {
namespace {

constexpr int kMostDigits = 38;

DataType IntegerType(int bytes, bool is_unsigned) {
  const TypeId narrowest = is_unsigned ? TypeId::kUInt8 : TypeId::kInt8;
  const int steps = std::countr_zero(std::bit_ceil(static_cast<unsigned>(bytes)));
  return {.id = static_cast<TypeId>(static_cast<int>(narrowest) + steps)};
}

DataType DecimalType(const ServerColumn& column) {
  const Field& field = column.field;
  const int scale = field.decimals;
  int digits = static_cast<int>(field.length) - (scale > 0 ? 1 : 0) - (field.is_unsigned ? 0 : 1);
  // The server allows an expression far more digits than it will have: 41 for a sum of BIGINTs.
  constexpr int kAmpleWholeDigits = 20;
  if (!column.stored && scale + kAmpleWholeDigits <= kMostDigits)
    digits = std::min(digits, kMostDigits);
  if (digits > kMostDigits) return {.id = TypeId::kText};
  return {.id = TypeId::kDecimal, .precision = std::max({digits, scale, 1}), .scale = scale};
}

DataType NaturalType(const ServerColumn& column, bool has_zone) {
  const Field& field = column.field;
  switch (field.wire) {
    case Wire::kInteger:
      return IntegerType(field.width, field.is_unsigned);
    case Wire::kFloat:
      return {.id = TypeId::kFloat};
    case Wire::kDouble:
      return {.id = TypeId::kDouble};
    case Wire::kDecimal:
      return DecimalType(column);
    case Wire::kDate:
      return {.id = TypeId::kDate};
    case Wire::kDatetime:
      return {.id = has_zone ? TypeId::kTimestampTz : TypeId::kTimestamp};
    case Wire::kTimestamp:
      return {.id = TypeId::kTimestampTz};
    case Wire::kTime:
      return {.id = TypeId::kInt64};
    case Wire::kBits:
      if (field.length == 1) return {.id = TypeId::kBoolean};
      return IntegerType(std::clamp<int>((field.length + 7) / 8, 1, 8), true);
    case Wire::kJson:
      return {.id = TypeId::kJson};
    case Wire::kBytes:
      break;
  }
  if (field.extension == "uuid") return {.id = TypeId::kUuid};
  return {.id = field.binary ? TypeId::kBlob : TypeId::kText};
}

// The server turns a byte that it cannot map into '?'. Such a value comes as x'ff' and its own
// bytes instead, which is no UTF-8 and so makes a bad row.
std::string AsUtf8(const std::string& name, const std::string& charset) {
  if (charset.starts_with("utf8") || charset == "ascii") return name;
  std::string converted = fmt::format("CONVERT({} USING utf8mb4)", name);
  if (charset == "latin1") return converted;  // It maps every byte.
  return fmt::format(
      "IF(LOCATE(x'3f', CAST({0} AS BINARY)) = 0"
      " OR CAST(CONVERT({0} USING {1}) AS BINARY) = CAST({2} AS BINARY),"
      " CAST({0} AS BINARY), CONCAT(x'ff', CAST({2} AS BINARY)))",
      converted, charset, name);
}

Fetch FetchFor(const ServerColumn& column, const DataType& type) {
  const Wire wire = column.field.wire;
  const bool is_number = type.id <= TypeId::kDecimal;
  Fetch fetch = ExactFetch(column);
  if (wire == Wire::kFloat && !type.IsFloat()) {
    fetch.form = Form::kNumberAsText;
  } else if (wire == Wire::kTime) {
    fetch.form = is_number ? Form::kMicroseconds : Form::kTime;
  } else if (fetch.form == Form::kTime && !HasVariableWidth(type)) {
    fetch.form = Form::kTimeOrNull;
  } else if (fetch.form == Form::kText && !column.charset.empty() && type.id != TypeId::kBlob) {
    fetch.sql = AsUtf8(fetch.sql, column.charset);
  }
  return fetch;
}

std::string Surprise(const ServerColumn& column, const DataType& type) {
  const std::string& name = column.field.name;
  if (column.field.wire == Wire::kTime) {
    return fmt::format(
        "column '{}' is BIGINT microseconds, as a TIME may be negative or pass a "
        "day; for times of day, give --type {}=TIME",
        name, name);
  }
  if (column.field.wire == Wire::kDecimal && type.id == TypeId::kText) {
    return fmt::format(
        "column '{}' is VARCHAR, as it may have more than {} digits; if its values "
        "are shorter, choose a DECIMAL with --type",
        name, kMostDigits);
  }
  return "";
}

}  // namespace

Fetch ExactFetch(const ServerColumn& column) {
  const Field& field = column.field;
  Fetch fetch = {.sql = Backquote(field.name), .form = Form::kNumber, .nullable = field.nullable};
  const auto wrap = [&](std::string_view before, std::string_view after) {
    fetch.sql = fmt::format("{}{}{}", before, fetch.sql, after);
  };
  switch (field.wire) {
    case Wire::kInteger:
    case Wire::kBits:
      if (field.zero_filled || field.wire == Wire::kBits) wrap("CAST(", " AS UNSIGNED)");
      break;
    case Wire::kFloat:
    case Wire::kDouble:
      fetch.is_real = true;
      break;
    case Wire::kDecimal:
      if (field.zero_filled) wrap("(", " + 0)");
      fetch.form = Form::kNumberAsText;
      break;
    case Wire::kDate:
    case Wire::kDatetime:
    case Wire::kTimestamp:
    case Wire::kTime:
      fetch.form = Form::kTime;
      break;
    case Wire::kJson:
    case Wire::kBytes:
      fetch.form = field.binary && field.wire != Wire::kJson ? Form::kBlob : Form::kText;
      // MariaDB sends a UUID or an address as text, but casts it to its 16 bytes.
      if (!field.extension.empty() && !field.binary) wrap("CONVERT(", " USING utf8mb4)");
      break;
  }
  return fetch;
}

ColumnPlan PlanColumn(const ServerColumn& column, const ReadRequest& request) {
  const std::optional<ValueTarget> chosen = ChosenTarget(column.field.name, request);
  const DataType natural = NaturalType(column, !request.timezone.empty());
  const DataType& type = chosen ? chosen->type : natural;
  ColumnPlan plan = {
      .column = {.name = column.field.name, .type = type, .declared = column.declared},
      .fetch = FetchFor(column, type),
      .target = chosen.value_or(ValueTarget{.type = natural, .chosen = true}),
      .note = chosen ? "" : Surprise(column, type)};
  // The server has checked its JSON, and a TIMESTAMP comes in the session's zone.
  if (type == natural && type.id == TypeId::kJson) plan.target.type.id = TypeId::kText;
  if (!request.timezone.empty() && column.field.wire != Wire::kTimestamp)
    plan.zone = TimeZone(request.timezone);
  return plan;
}

}  // namespace tarn::mysql
