#include "connectors/values/converter.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "base/calendar.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "connectors/values/json.h"

namespace tarn {
namespace {

// SQLite's times run from the year 0 to 9999. A number past them most likely has another unit.
constexpr double kFirstSecond = -62'167'219'200;
constexpr double kLastSecond = 253'402'300'800;

std::optional<Int128> NumberToInstant(const Value& value, TimeUnit unit) {
  const std::optional<double> number = ToDouble(value);
  if (!number || unit == TimeUnit::kNone) return std::nullopt;
  constexpr double kJulianMillisOf1970 = 210'866'760'000'000;
  // A Julian day in a double is good for milliseconds, which is how SQLite reads it too.
  const double count = unit == TimeUnit::kJulianDays
                           ? std::round(*number * 86'400'000) - kJulianMillisOf1970
                           : *number;
  const int64_t micros_each = unit == TimeUnit::kEpochSeconds ? kMicrosPerSecond : 1000;
  const double seconds = count * static_cast<double>(micros_each) / kMicrosPerSecond;
  if (!(seconds >= kFirstSecond && seconds < kLastSecond)) return std::nullopt;
  const auto whole = static_cast<int64_t>(count);
  const double fraction = count - static_cast<double>(whole);
  return (whole * micros_each) + std::llround(fraction * static_cast<double>(micros_each));
}

std::optional<Int128> ToUuid(const Value& value) {
  std::array<uint8_t, 16> bytes{};
  if (value.kind == Kind::kBlob && value.size == bytes.size()) {
    std::memcpy(bytes.data(), value.bytes().data(), bytes.size());
    return std::bit_cast<Int128>(bytes);
  }
  if (value.kind != Kind::kText) return std::nullopt;
  std::string digits(value.bytes());
  std::erase(digits, '-');
  if (digits.size() != 2 * bytes.size()) return std::nullopt;
  for (size_t i = 0; i < bytes.size(); ++i) {
    const char* const pair = &digits[2 * i];
    if (std::from_chars(pair, pair + 2, bytes[i], 16).ptr != pair + 2) return std::nullopt;
  }
  return std::bit_cast<Int128>(bytes);
}

template <typename Bits, typename Real>
std::optional<Int128> BitsOf(std::optional<Real> real) {
  return real ? std::optional<Int128>(std::bit_cast<Bits>(*real)) : std::nullopt;
}

}  // namespace

bool HasVariableWidth(const DataType& type) {
  return type.id == TypeId::kText || type.id == TypeId::kBlob || type.id == TypeId::kJson;
}

Refusal Refusal::Of(const Value& misfit, const std::string& column, const DataType& type) {
  if (!misfit.IsNumber() && !IsUtf8(misfit.bytes())) {
    return {.reason = "is not valid UTF-8", .fix = fmt::format("--type {}=BLOB", column)};
  }
  return {.reason = fmt::format("does not fit {}", type.SqlName()),
          .fix = fmt::format("--type {}=VARCHAR", column)};
}

std::string NoteConversions(std::string note, const std::string& column,
                            const OutcomeCounts& counts) {
  const auto count = [&](Outcome outcome, std::string_view noun, std::string_view fate) {
    const int64_t number = counts[static_cast<size_t>(outcome)];
    if (number == 0) return;
    note += note.empty() ? fmt::format("column '{}': ", column) : "; ";
    note += fmt::format("{} {}", FormatCount(number, noun), fate);
  };
  count(Outcome::kEmptyAsNull, "empty text", "became NULL");
  count(Outcome::kNumberAsText, "number", "became text");
  count(Outcome::kBlobAsText, "blob", "of valid UTF-8 became text");
  count(Outcome::kRepeatedTime, "time", "that the clocks showed twice became the earlier instant");
  count(Outcome::kSkippedTime, "time", "that the clocks skipped took the offset from before");
  return note;
}

std::optional<ValueTarget> ValueTarget::Parse(std::string_view name) {
  constexpr std::array<std::string_view, 3> kUnits = {"epoch_s", "epoch_ms", "julian"};
  const auto* const unit = std::ranges::find(kUnits, Lowercase(Trim(name)));
  if (unit != kUnits.end()) {
    return ValueTarget{.type = {.id = TypeId::kTimestampTz},
                       .unit = static_cast<TimeUnit>(1 + (unit - kUnits.begin())),
                       .chosen = true};
  }
  const std::optional<DataType> type = ParseSqlType(name);
  return type ? std::optional(ValueTarget{.type = *type, .chosen = true}) : std::nullopt;
}

Outcome Converter::Convert(const Value& value) {
  const DataType& type = target_.type;
  if (value.kind == Kind::kNull) return Outcome::kNull;
  if (target_.only_null) return Outcome::kMisfit;
  if (value.IsEmptyText() && type.id != TypeId::kText && type.id != TypeId::kBlob) {
    return Outcome::kEmptyAsNull;
  }
  // Left to itself, tarn does not take '007' for 7.
  const bool numeric = type.id <= TypeId::kDecimal;
  if (numeric && !target_.chosen && !value.IsNumber()) return Outcome::kMisfit;

  switch (type.id) {
    case TypeId::kBoolean:
      return ToBoolean(value);
    case TypeId::kInt8:
      return ToInteger(value, INT8_MIN, INT8_MAX);
    case TypeId::kInt16:
      return ToInteger(value, INT16_MIN, INT16_MAX);
    case TypeId::kInt32:
      return ToInteger(value, INT32_MIN, INT32_MAX);
    case TypeId::kInt64:
      return ToInteger(value, INT64_MIN, INT64_MAX);
    case TypeId::kUInt8:
      return ToInteger(value, 0, UINT8_MAX);
    case TypeId::kUInt16:
      return ToInteger(value, 0, UINT16_MAX);
    case TypeId::kUInt32:
      return ToInteger(value, 0, UINT32_MAX);
    case TypeId::kUInt64:
      return ToInteger(value, 0, UINT64_MAX);
    case TypeId::kFloat:
      return Yield(BitsOf<uint32_t>(ToFloat(value)));
    case TypeId::kDouble:
      return Yield(BitsOf<uint64_t>(ToDouble(value)));
    case TypeId::kDecimal:
      return Yield(ToScaledInteger(value, type.precision, type.scale));
    case TypeId::kDate:
      return ToDate(value);
    case TypeId::kTime:
      return value.kind == Kind::kText ? Yield(ParseTimeOfDay(value.bytes())) : Outcome::kMisfit;
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return ToTimestamp(value);
    case TypeId::kText:
    case TypeId::kBlob:
    case TypeId::kJson:
      return ToBytes(value);
    case TypeId::kUuid:
      return Yield(ToUuid(value));
    default:
      return Outcome::kMisfit;
  }
}

Outcome Converter::Yield(std::optional<Int128> bits) {
  bits_ = bits.value_or(0);
  return bits ? Outcome::kExact : Outcome::kMisfit;
}

Outcome Converter::ToBytes(const Value& value) {
  const TypeId id = target_.type.id;
  if (value.IsNumber()) {
    bytes_ = spelling_ = NumberText(value);
    if (id == TypeId::kJson) return IsJson(bytes_) ? Outcome::kExact : Outcome::kMisfit;
    return Outcome::kNumberAsText;
  }
  bytes_ = value.bytes();
  if (id == TypeId::kBlob) return Outcome::kExact;
  if (!IsUtf8(bytes_) || (id == TypeId::kJson && !IsJson(bytes_))) return Outcome::kMisfit;
  return value.kind == Kind::kBlob ? Outcome::kBlobAsText : Outcome::kExact;
}

Outcome Converter::ToInteger(const Value& value, Int128 least, Int128 most) {
  constexpr int kMostDigits = 20;
  std::optional<Int128> number;
  if (value.kind == Kind::kInteger) {
    number = value.integer();
  } else if (target_.chosen) {
    number = ToScaledInteger(value, kMostDigits, 0);
  }
  return number && *number >= least && *number <= most ? Yield(number) : Outcome::kMisfit;
}

Outcome Converter::ToBoolean(const Value& value) {
  if (value.kind == Kind::kText) {
    const std::string word = Lowercase(value.bytes());
    if (word == "true" || word == "t") return Yield(1);
    if (word == "false" || word == "f") return Yield(0);
  }
  return ToInteger(value, 0, 1);
}

Outcome Converter::ToDate(const Value& value) {
  const auto time = value.kind == Kind::kText ? ParseTime(value.bytes()) : std::nullopt;
  // Drivers add a midnight to dates.
  if (!time || time->local % kMicrosPerDay != 0 || time->offset.value_or(0) != 0) {
    return Outcome::kMisfit;
  }
  return time->has_clock && !target_.chosen ? Outcome::kMisfit : Yield(time->local / kMicrosPerDay);
}

Outcome Converter::ToTimestamp(const Value& value) {
  const auto time = value.kind == Kind::kText ? ParseTime(value.bytes()) : std::nullopt;
  if (!time) return Yield(NumberToInstant(value, target_.unit));
  const bool zoned = target_.type.id == TypeId::kTimestampTz;
  if (time->offset) {
    const int64_t instant = time->local - *time->offset;
    return Yield(zoned ? instant : zone_.ToLocal(instant));
  }
  if (!zoned) return Yield(time->local);
  const TimeZone::Instant instant = zone_.FromLocal(time->local);
  bits_ = instant.micros;
  if (instant.clock == TimeZone::Clock::kPlain) return Outcome::kExact;
  return instant.clock == TimeZone::Clock::kRepeated ? Outcome::kRepeatedTime
                                                     : Outcome::kSkippedTime;
}

}  // namespace tarn
