#include "load/value_limits.h"

#include <arrow/array/data.h>
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "base/units.h"
#include "base/utf8.h"
#include "sql/arrow_schema.h"
#include "sql/scalar_text.h"

namespace tarn {
namespace {

const ValueForm kNoLimits;
constexpr const char* kOutOfRange = "is outside the column's range";
constexpr const char* kInfinite = "is infinite, which the column cannot hold";

// `fault_of` returns null for a value that fits.
template <typename Number, typename Judge>
std::optional<Misfit> FindNumber(const arrow::ArrayData& values, Judge fault_of) {
  const uint8_t* const numbers = values.buffers[1]->data();
  for (int64_t i = 0; i < values.length; ++i) {
    const char* const fault = fault_of(LoadValue<Number>(numbers, values.offset + i));
    if (fault != nullptr && values.IsValid(i)) return Misfit{.index = i, .fault = fault};
  }
  return std::nullopt;
}

template <typename Integer>
std::optional<Misfit> FindInteger(const arrow::ArrayData& values, const ValueForm& form,
                                  bool has_infinity = false) {
  const bool bounded = form.least != kNoLimits.least || form.most != kNoLimits.most;
  if (!bounded && form.time_step == 1 && form.holds_infinity) return std::nullopt;
  constexpr Int128 kInfinity = std::numeric_limits<Integer>::max();
  const Int128 most = form.most == kNoLimits.most ? kInfinity : form.most;
  const int64_t step = sizeof(Integer) == sizeof(int64_t) ? form.time_step : 1;
  return FindNumber<Integer>(values, [&](Int128 number) -> const char* {
    if (has_infinity && (number == kInfinity || number == -kInfinity)) {
      return form.holds_infinity ? nullptr : kInfinite;
    }
    if (number < form.least || number > most) return kOutOfRange;
    if (step == 1 || static_cast<int64_t>(number) % step == 0) return nullptr;
    return "has a finer fraction of a second than the column keeps";
  });
}

template <typename Real>
std::optional<Misfit> FindReal(const arrow::ArrayData& values, const ValueForm& form) {
  if (form.holds_nan && form.holds_infinity && form.least != 0) return std::nullopt;
  return FindNumber<Real>(values, [&](Real number) -> const char* {
    if (std::isnan(number))
      return form.holds_nan ? nullptr : "is NaN, which the column cannot hold";
    if (std::isinf(number) && !form.holds_infinity) return kInfinite;
    return number < 0 && form.least == 0 ? kOutOfRange : nullptr;
  });
}

std::optional<Misfit> FindBytes(const arrow::ArrayData& values, const ValueForm& form,
                                bool is_text) {
  const auto* const offsets = values.GetValues<int32_t>(1);
  const auto* const bytes = values.GetValues<char>(2, 0);
  const auto between = [&](int64_t first, int64_t end) {
    return std::string_view(bytes + offsets[first], bytes + offsets[end]);
  };
  const bool seek_nul =
      is_text && !form.holds_nul && between(0, values.length).find('\0') != std::string_view::npos;
  if (!seek_nul && form.max_length == 0) return std::nullopt;
  const LengthUnit unit = is_text ? form.length_unit : LengthUnit::kBytes;
  for (int64_t i = 0; i < values.length; ++i) {
    const std::string_view value = between(i, i + 1);
    if (seek_nul && value.find('\0') != std::string_view::npos && values.IsValid(i)) {
      return Misfit{.index = i, .fault = "has a NUL character, which the column cannot hold"};
    }
    // No unit is smaller than a byte.
    if (form.max_length == 0 || std::ssize(value) <= form.max_length) continue;
    if (const int64_t length = LengthOf(value, unit);
        length > form.max_length && values.IsValid(i)) {
      return Misfit{
          .index = i,
          .fault = fmt::format("has {}, and the column holds {}", DescribeLength(length, unit),
                               FormatCount(form.max_length))};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Misfit> FindMisfit(const arrow::ArrayData& values, const DataType& type,
                                 const ValueForm& form) {
  if (values.length == 0) return std::nullopt;
  switch (type.id) {
    case TypeId::kInt8:
      return FindInteger<int8_t>(values, form);
    case TypeId::kInt16:
      return FindInteger<int16_t>(values, form);
    case TypeId::kInt32:
    case TypeId::kDate:
      return FindInteger<int32_t>(values, form, type.id == TypeId::kDate);
    case TypeId::kInt64:
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return FindInteger<int64_t>(values, form, type.IsTimestamp());
    case TypeId::kUInt8:
      return FindInteger<uint8_t>(values, form);
    case TypeId::kUInt16:
      return FindInteger<uint16_t>(values, form);
    case TypeId::kUInt32:
      return FindInteger<uint32_t>(values, form);
    case TypeId::kUInt64:
      return FindInteger<uint64_t>(values, form);
    case TypeId::kFloat:
      return FindReal<float>(values, form);
    case TypeId::kDouble:
      return FindReal<double>(values, form);
    case TypeId::kDecimal:
      if (form.least != 0) return std::nullopt;
      return FindNumber<Int128>(values,
                                [](Int128 units) { return units < 0 ? kOutOfRange : nullptr; });
    case TypeId::kText:
    case TypeId::kJson:
    case TypeId::kBlob:
      return FindBytes(values, form, type.id != TypeId::kBlob);
    default:
      return std::nullopt;
  }
}

int64_t LengthOf(std::string_view text, LengthUnit unit) {
  if (unit == LengthUnit::kBytes) return std::ssize(text);
  int64_t length = 0;
  for (const char byte : text) {
    const bool starts_pair = unit == LengthUnit::kUtf16Units && static_cast<uint8_t>(byte) >= 0xf0;
    length += (IsContinuationByte(byte) ? 0 : 1) + (starts_pair ? 1 : 0);
  }
  return length;
}

std::string DescribeLength(int64_t length, LengthUnit unit) {
  if (unit == LengthUnit::kUtf16Units) return FormatCount(length, "UTF-16 unit");
  return FormatCount(length, unit == LengthUnit::kBytes ? "byte" : "character");
}

}  // namespace tarn
