#include "load/scaled.h"

#include <algorithm>
#include <limits>

#include "base/calendar.h"
#include "sql/arrow_schema.h"

namespace tarn {
namespace {

using Family = Scaled::Family;

Int128 PowerOfTen(int exponent) { return exponent == 0 ? 1 : 10 * PowerOfTen(exponent - 1); }

template <typename Integer>
Scaled Whole(Family family = Family::kNumber, Int128 per_unit = 1) {
  return {.family = family,
          .width = sizeof(Integer),
          .per_unit = per_unit,
          .least = std::numeric_limits<Integer>::min(),
          .most = std::numeric_limits<Integer>::max()};
}

template <typename Signed>
Int128 Load(const void* values, int64_t index, bool is_signed) {
  return is_signed ? Int128(LoadValue<Signed>(values, index))
                   : Int128(LoadValue<std::make_unsigned_t<Signed>>(values, index));
}

}  // namespace

std::optional<Scaled> Scaled::Of(const DataType& type) {
  switch (type.id) {
    case TypeId::kBoolean:
      return Scaled{.width = 1, .most = 1};
    case TypeId::kInt8:
      return Whole<int8_t>();
    case TypeId::kInt16:
      return Whole<int16_t>();
    case TypeId::kInt32:
      return Whole<int32_t>();
    case TypeId::kInt64:
      return Whole<int64_t>();
    case TypeId::kUInt8:
      return Whole<uint8_t>();
    case TypeId::kUInt16:
      return Whole<uint16_t>();
    case TypeId::kUInt32:
      return Whole<uint32_t>();
    case TypeId::kUInt64:
      return Whole<uint64_t>();
    case TypeId::kDecimal: {
      const Int128 most = PowerOfTen(type.precision) - 1;
      return Scaled{.width = sizeof(Int128),
                    .per_unit = PowerOfTen(type.scale),
                    .least = -most,
                    .most = most};
    }
    case TypeId::kDate:
      return Whole<int32_t>(Family::kMoment);
    case TypeId::kTime:
      return Whole<int64_t>(Family::kTimeOfDay, kMicrosPerDay);
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return Whole<int64_t>(Family::kMoment, kMicrosPerDay);
    default:
      return std::nullopt;
  }
}

std::optional<Scaled> Scaled::OfExport(std::string_view format, const DataType& type) {
  // Booleans in bits, and the 128-bit integers, which may be signed or not, go by their text.
  if (format == "b" || format == "n" || format.starts_with("w:")) return std::nullopt;
  std::optional<Scaled> scaled = Of(type);
  if (scaled && format.starts_with("d:")) scaled->width = FormatArgument(format, 2, 128) / 8;
  if (scaled && (format.starts_with("ts") || format.starts_with("tt"))) {
    const auto thousands = static_cast<int>(std::string_view("smun").find(format[2]));
    scaled->per_unit = kMicrosPerDay / kMicrosPerSecond * PowerOfTen(3 * thousands);
  }
  return scaled;
}

Rescaler::Rescaler(const Scaled& from, const Scaled& to)
    : from_(from),
      to_(to),
      factor_(std::max<Int128>(to.per_unit / from.per_unit, 1)),
      divisor_(std::max<Int128>(from.per_unit / to.per_unit, 1)) {}

std::optional<Int128> Rescaler::Read(const void* values, int64_t index) const {
  const bool is_signed = from_.least < 0;
  Int128 number = 0;
  switch (from_.width) {
    case sizeof(int8_t):
      number = Load<int8_t>(values, index, is_signed);
      break;
    case sizeof(int16_t):
      number = Load<int16_t>(values, index, is_signed);
      break;
    case sizeof(int32_t):
      number = Load<int32_t>(values, index, is_signed);
      break;
    case sizeof(int64_t):
      number = Load<int64_t>(values, index, is_signed);
      break;
    default:
      number = LoadValue<Int128>(values, index);
  }
  const bool is_moment = from_.family == Family::kMoment;
  if (is_moment && (number == from_.most || number == -from_.most)) {
    return number < 0 ? -to_.most : to_.most;
  }
  if (divisor_ != 1) {
    if (number % divisor_ != 0) return std::nullopt;
    number /= divisor_;
  }
  if (factor_ != 1 && __builtin_mul_overflow(number, factor_, &number)) return std::nullopt;
  const bool fits = is_moment ? number > -to_.most && number < to_.most
                              : number >= to_.least && number <= to_.most;
  return fits ? std::optional(number) : std::nullopt;
}

}  // namespace tarn
