#include "sync/rows/date_parts.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/util/bitmap_ops.h>
#include <fmt/format.h>

#include "base/calendar.h"
#include "base/error.h"
#include "base/time_text.h"
#include "base/time_zone.h"
#include "lake/arrow_types.h"
#include "lake/convert.h"

namespace tarn {
namespace {

// A count of hours since 1970 holds every part, and no date overflows it.
constexpr int64_t kHoursPerDay = 24;
// As in DuckDB, an infinite time has an infinite date, and NULL for its other parts.
constexpr int64_t kInfiniteHour = INT32_MAX * kHoursPerDay;

int64_t PartOfHour(DatePart part, int64_t hour) {
  const int64_t day = FloorDivide(hour, kHoursPerDay);
  if (part == DatePart::kHour) return hour - (day * kHoursPerDay);
  if (part == DatePart::kYear) return DateOfDay(day).year;
  if (part == DatePart::kMonth) return DateOfDay(day).month;
  return day;
}

// `hour_of(row)` is nullopt for NULL.
template <typename Value, typename HourOf>
std::shared_ptr<arrow::Array> Parts(DatePart part, const DataType& type, int64_t length,
                                    HourOf hour_of) {
  const std::shared_ptr<arrow::Buffer> validity = Unwrap(arrow::AllocateBitmap(length));
  const std::shared_ptr<arrow::Buffer> buffer =
      Unwrap(arrow::AllocateBuffer(length * int64_t{sizeof(Value)}));
  std::ranges::fill(validity->mutable_span_as<uint8_t>(), 0xff);
  const std::span<Value> parts = buffer->mutable_span_as<Value>();
  int64_t nulls = 0;
  std::optional<int64_t> last_hour;
  for (int64_t row = 0; row < length; ++row) {
    const std::optional<int64_t> hour = hour_of(row);
    if (hour && hour == last_hour) {
      parts[row] = parts[row - 1];
      continue;
    }
    last_hour = hour;
    if (!hour || (part != DatePart::kDate && std::abs(*hour) == kInfiniteHour)) {
      arrow::bit_util::ClearBit(validity->mutable_data(), row);
      ++nulls;
      last_hour.reset();
    }
    parts[row] = static_cast<Value>(PartOfHour(part, hour.value_or(0)));
  }
  return arrow::MakeArray(arrow::ArrayData::Make(ArrowType(type), length,
                                                 {nulls == 0 ? nullptr : validity, buffer}, nulls));
}

std::optional<int64_t> HourOfText(const Column& column, const arrow::StringArray& texts,
                                  int64_t row, TimeZone& zone) {
  if (texts.value_length(row) == 0) return std::nullopt;
  const std::optional<WrittenTime> time = ParseTime(texts.GetView(row));
  if (!time) {
    throw Error(ErrorKind::kData,
                fmt::format("column '{}' holds {}, which is no time to partition by", column.name,
                            DescribeValue(texts, row)))
        .WithHint(fmt::format("mend it in the source, or set such rows aside with --type "
                              "{}=TIMESTAMPTZ --bad-rows keep",
                              column.name));
  }
  int64_t micros = time->local - time->offset.value_or(0);
  if (!time->offset && time->has_clock) micros = zone.FromLocal(time->local).micros;
  return FloorDivide(micros, kMicrosPerHour);
}

}  // namespace

DataType TypeOfPart(DatePart part, const Column& column) {
  const DataType& type = column.type;
  if (type.IsTimestamp() || type.id == TypeId::kText ||
      (type.id == TypeId::kDate && part != DatePart::kHour)) {
    return {.id = part == DatePart::kDate ? TypeId::kDate : TypeId::kInt64};
  }
  throw Error(ErrorKind::kUsage,
              fmt::format("column '{}' is a {}, which has no such part of a time", column.name,
                          type.SqlName()))
      .WithHint(
          type.IsInteger() || type.IsFloat()
              ? fmt::format(
                    "if it holds times, give their unit: --type {}=epoch_s, epoch_ms or julian",
                    column.name)
              : "take the part of a column that holds times");
}

std::shared_ptr<arrow::Array> TakePart(DatePart part, const Column& column,
                                       const arrow::Array& values, const std::string& timezone) {
  const auto take = [&](auto hour_of) {
    const auto or_null = [&](int64_t row) -> std::optional<int64_t> {
      if (values.IsNull(row)) return std::nullopt;
      return hour_of(row);
    };
    const DataType type = TypeOfPart(part, column);
    return part == DatePart::kDate ? Parts<int32_t>(part, type, values.length(), or_null)
                                   : Parts<int64_t>(part, type, values.length(), or_null);
  };
  if (column.type.IsTimestamp()) {
    const auto& times = static_cast<const arrow::TimestampArray&>(values);
    return take([&](int64_t row) {
      const int64_t micros = times.Value(row);
      if (micros == INT64_MAX || micros == -INT64_MAX)
        return micros > 0 ? kInfiniteHour : -kInfiniteHour;
      return FloorDivide(micros, kMicrosPerHour);
    });
  }
  if (column.type.id == TypeId::kDate) {
    const auto& days = static_cast<const arrow::Date32Array&>(values);
    return take([&](int64_t row) { return days.Value(row) * kHoursPerDay; });
  }
  TimeZone zone = timezone.empty() ? TimeZone() : TimeZone(timezone);
  return take([&](int64_t row) {
    return HourOfText(column, static_cast<const arrow::StringArray&>(values), row, zone);
  });
}

}  // namespace tarn
