#include "connectors/postgres/types/column_decoder.h"

#include <algorithm>
#include <array>

#include "base/number_text.h"
#include "connectors/values/json.h"

namespace tarn::postgres {
namespace {

template <typename Fixed>
bool AddIfAny(const std::optional<Fixed>& value, ArrayBuilder& array) {
  if (value) array.Add(*value);
  return value.has_value();
}

bool AddIfAny(const std::optional<Duration>& interval, ArrayBuilder& array) {
  if (!interval) return false;
  array.StartStruct();
  array.field(0).Add(interval->months);
  array.field(1).Add(interval->days);
  array.field(2).Add(interval->micros);
  return true;
}

// The server's json takes "\ud800", which would keep DuckDB from reading the whole column.
bool HasLoneSurrogate(std::string_view json) {
  const bool has_surrogate =
      json.find("\\ud") != std::string_view::npos || json.find("\\uD") != std::string_view::npos;
  return has_surrogate && !IsJson(json);
}

bool IsTime(Wire wire) {
  return wire == Wire::kDate || wire == Wire::kTimestamp || wire == Wire::kTimestampTz;
}

}  // namespace

ColumnDecoder::ColumnDecoder(const ColumnPlan& plan, const ColumnPlans& plans)
    : wire_(plan.wire),
      binary_(plan.binary),
      natural_(plan.natural),
      is_list_(plan.column.type.id == TypeId::kList),
      check_utf8_(plans.check_utf8),
      delimiter_(plan.delimiter),
      array_(plan.column.type),
      zone_(plans.zone),
      converter_({.type = is_list_ ? plan.column.type.children[0].type : plan.column.type,
                  .unit = plan.unit,
                  .chosen = true},
                 plans.zone.value_or(TimeZone())) {}

bool ColumnDecoder::AddOtherBinary(std::string_view bytes, ArrayBuilder& array) {
  switch (wire_) {
    case Wire::kBool:
      array.Add(Take<uint8_t>(bytes));
      return true;
    case Wire::kInt2:
      array.Add(Take<uint16_t>(bytes));
      return true;
    case Wire::kOid:
      array.Add(Take<uint32_t>(bytes));
      return true;
    case Wire::kTime:
      array.Add(Take<uint64_t>(bytes));
      return true;
    case Wire::kNumeric:
      return AddIfAny(ScaleNumeric(bytes, type()), array);
    case Wire::kDate:
      if (const auto days = Take<int32_t>(bytes); days == INT32_MAX || days == INT32_MIN) {
        AddInfinity(days > 0, array);
      } else if (days < INT32_MAX - kDaysTo2000) {
        array.Add(days + kDaysTo2000);
      } else {
        return false;
      }
      return true;
    case Wire::kTimestamp:
    case Wire::kTimestampTz: {
      const auto micros = Take<int64_t>(bytes);
      if (micros == INT64_MAX || micros == INT64_MIN) {
        AddInfinity(micros > 0, array);
        return true;
      }
      ServerTime time = {.local = Int128{micros} + kMicrosTo2000};
      if (wire_ == Wire::kTimestampTz) time.offset = 0;
      return AddTime(time, array);
    }
    case Wire::kInterval:
      return AddIfAny(TakeInterval(bytes), array);
    case Wire::kUuid: {
      std::array<char, 16> uuid{};
      TakeBytes(bytes, uuid.size()).copy(uuid.data(), uuid.size());
      array.Add(uuid);
      return true;
    }
    case Wire::kJson:
      return AddText(bytes, array);
    case Wire::kJsonb:
      TakeBytes(bytes, 1);  // The version of the form.
      array.AddBytes(bytes);
      return !check_utf8_ || IsUtf8(bytes);
    default:
      array.AddBytes(bytes);
      return true;
  }
}

bool ColumnDecoder::AddList(std::string_view value) {
  array_.StartList();
  ArrayBuilder& elements = array_.elements();
  const auto add = [&](std::optional<std::string_view> element) {
    if (element) return binary_ ? AddBinary(*element, elements) : AddText(*element, elements);
    elements.AddNull();
    return true;
  };
  if (!binary_) {
    const auto texts = ParseList(value, delimiter_);
    return texts && std::ranges::all_of(*texts, add);
  }
  const std::optional<int32_t> length = TakeListHeader(value);
  for (int32_t i = 0; i < length.value_or(0); ++i) {
    if (!add(TakeValue(value))) return false;
  }
  return length.has_value();
}

bool ColumnDecoder::AddText(std::string_view text, ArrayBuilder& array) {
  const TypeId id = type().id;
  if (id == TypeId::kText || (id == TypeId::kJson && natural_)) {
    if (id == TypeId::kJson && HasLoneSurrogate(text)) return false;
    array.AddBytes(text);
    return !check_utf8_ || IsUtf8(text);
  }
  if (wire_ == Wire::kBytea) {
    const std::optional<std::string> bytes = ParseBytea(text);
    return bytes && AddConverted(Value::Bytes(Kind::kBlob, *bytes), array);
  }
  if (IsTime(wire_) && (id == TypeId::kDate || type().IsTimestamp())) {
    if (const std::optional<ServerTime> time = ParseServerTime(text)) return AddTime(*time, array);
    AddInfinity(text == "infinity", array);
    return text.ends_with("infinity");
  }
  if (id == TypeId::kStruct) return AddIfAny(ParseInterval(text), array);
  if (id == TypeId::kTime && natural_) return AddIfAny(ParseClock(text), array);
  if (type().IsFloat() && (natural_ || text == "NaN" || text.ends_with("Infinity")))
    return AddFloat(text, array);
  if (wire_ == Wire::kBool) return AddConverted(Value::Integer(text == "t" ? 1 : 0), array);
  return AddConverted(Value::Bytes(Kind::kText, text), array);
}

bool ColumnDecoder::AddFloat(std::string_view text, ArrayBuilder& array) {
  return type().id == TypeId::kFloat ? AddIfAny(NumberFrom<float>(text), array)
                                     : AddIfAny(NumberFrom<double>(text), array);
}

// DuckDB's infinities, which other readers take for the farthest times.
void ColumnDecoder::AddInfinity(bool positive, ArrayBuilder& array) {
  const int64_t highest = type().id == TypeId::kDate ? INT32_MAX : INT64_MAX;
  array.Add(positive ? highest : -highest);
}

bool ColumnDecoder::AddTime(const ServerTime& time, ArrayBuilder& array) {
  Int128 micros = time.local - time.offset.value_or(0);
  if (zone_ && time.offset.has_value() != (type().id == TypeId::kTimestampTz)) {
    // A zone's rules do not reach further.
    constexpr int64_t kFarthest = kMicrosPerDay * 365 * 19'000;
    if (micros < -kFarthest || micros > kFarthest) return false;
    if (time.offset) {
      micros = zone_->ToLocal(static_cast<int64_t>(micros));
    } else {
      const TimeZone::Instant instant = zone_->FromLocal(static_cast<int64_t>(micros));
      micros = instant.micros;
      if (instant.clock != TimeZone::Clock::kPlain) {
        const bool repeated = instant.clock == TimeZone::Clock::kRepeated;
        ++counts_[static_cast<size_t>(repeated ? Outcome::kRepeatedTime : Outcome::kSkippedTime)];
      }
    }
  }
  if (type().id == TypeId::kDate) {
    const Int128 days = micros / kMicrosPerDay;
    array.Add(static_cast<int32_t>(days));
    return micros % kMicrosPerDay == 0 && days > -INT32_MAX && days < INT32_MAX;
  }
  array.Add(static_cast<int64_t>(micros));
  return micros > -INT64_MAX && micros < INT64_MAX;
}

bool ColumnDecoder::AddConverted(const Value& value, ArrayBuilder& array) {
  const Outcome outcome = array.AddConverted(converter_, value);
  if (outcome == Outcome::kMisfit) return false;
  if (outcome != Outcome::kExact) ++counts_[static_cast<size_t>(outcome)];
  return true;
}

}  // namespace tarn::postgres
