#include "connectors/files/text/spelling.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include "base/text.h"
#include "base/time_text.h"
#include "connectors/files/text/written_date.h"

namespace tarn::files {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

template <typename Number>
bool ParseWhole(std::string_view text, Number& number) {
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  return result.ec == std::errc() && result.ptr == end;
}

// Such text is a code, whose zeros matter.
bool HasLeadingZero(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return text.size() > 1 && text[0] == '0' && IsDigit(text[1]);
}

std::string SignificantDigits(std::string_view number) {
  std::string digits;
  for (const char c : number.substr(0, number.find_first_of("eE"))) {
    if (IsDigit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  return digits;
}

// Whether `text` is what printing `real` gives, at some precision.
bool IsExact(std::string_view text, double real) {
  constexpr size_t kDigitsOfDouble = 15;
  if (!std::isfinite(real)) return text.find('(') == std::string_view::npos;
  if (text.size() <= kDigitsOfDouble) return true;
  // A long whole number is a name, which a DOUBLE would show otherwise.
  if (std::abs(real) >= 0x1p53 && text.find_first_of(".eE") == std::string_view::npos) return false;
  const std::string digits = SignificantDigits(text);
  return digits.size() <= kDigitsOfDouble ||
         digits == SignificantDigits(fmt::format("{:.{}e}", real, digits.size() - 1)) ||
         ToDouble(Value::Bytes(Kind::kText, text)).has_value();
}

// The number with a decimal point and no marks between its thousands.
std::optional<std::string> Ungroup(std::string_view text, Spelling spelling) {
  const bool comma = spelling == Spelling::kDecimalComma;
  const std::array<std::string_view, 4> marks = {comma ? "." : ",", "'", "\u00a0", "\u202f"};
  std::string plain;
  const auto take_digits = [&] {
    const size_t count = std::ranges::find_if_not(text, IsDigit) - text.begin();
    plain += text.substr(0, count);
    text.remove_prefix(count);
    return count;
  };
  if (text.starts_with('-')) {
    plain = "-";
    text.remove_prefix(1);
  }
  const bool is_zero = text.starts_with('0');
  const size_t first_group = take_digits();
  for (const std::string_view mark : marks) {
    while (text.starts_with(mark) && first_group >= 1 && first_group <= 3 && !is_zero) {
      text.remove_prefix(mark.size());
      if (take_digits() != 3) return std::nullopt;
    }
  }
  if (text.starts_with(comma ? ',' : '.')) {
    plain += '.';
    text.remove_prefix(1);
  }
  if (text.find_first_of(".,") != std::string_view::npos) return std::nullopt;
  return plain.append(text);
}

bool RespellNumber(const Reading& reading, std::string_view text, Value& value, Arena& arena) {
  if (reading.spelling != Spelling::kPlain) {
    const std::optional<std::string> plain = Ungroup(text, reading.spelling);
    if (!plain) return false;
    text = arena.Keep(*plain);
  }
  const ValueTarget& target = reading.target;
  if (HasLeadingZero(text) && !target.chosen) return false;
  if (int64_t integer = 0; target.type.id != TypeId::kDouble && ParseWhole(text, integer)) {
    value = Value::Integer(integer);
  } else if (double real = 0;
             target.type.id == TypeId::kDouble && ParseWhole(text, real) && IsExact(text, real)) {
    value = Value::Real(real);
  } else {
    value = Value::Bytes(Kind::kText, text);
    return target.chosen;
  }
  return true;
}

bool RespellTime(const Reading& reading, std::string_view text, Value& value, Arena& arena) {
  const bool is_iso = text.size() >= 10 && text[4] == '-' && text[7] == '-' &&
                      (text.size() == 10 || (text.size() == 19 && text[16] == ':'));
  if (!is_iso) {
    std::optional<WrittenTime> time = ParseTime(text);
    if (!time) {
      text = arena.Keep(IsoTime(text, reading.spelling));
      time = ParseTime(text);
    }
    const ValueTarget& target = reading.target;
    if (!time || (time->offset && target.type.id == TypeId::kTimestamp && !target.chosen))
      return false;
  }
  value = Value::Bytes(Kind::kText, text);
  return true;
}

}  // namespace

std::string_view Example(Spelling spelling) {
  constexpr std::array kExamples = {"", "1,234.5", "1.234,5", "31/01/2024", "01/31/2024"};
  return kExamples.at(static_cast<size_t>(spelling));
}

bool Respell(const Reading& reading, Value& text, Arena& arena) {
  const ValueTarget& target = reading.target;
  if (text.size == 0 || HasVariableWidth(target.type)) return true;
  std::string_view bytes = text.bytes();
  if (bytes.front() <= ' ' || bytes.back() <= ' ') {
    bytes = Trim(bytes);
    text = Value::Bytes(Kind::kText, bytes);
    if (bytes.empty()) return true;
  }
  if (target.type.id == TypeId::kBoolean) {
    if (target.chosen) return true;
    text = Value::Integer(EqualsIgnoringCase(bytes, "true") ? 1 : 0);
    return text.bits != 0 || EqualsIgnoringCase(bytes, "false");
  }
  if (target.type.id <= TypeId::kDecimal || target.unit != TimeUnit::kNone)
    return RespellNumber(reading, bytes, text, arena);
  if (target.type.id == TypeId::kDate || target.type.IsTimestamp())
    return RespellTime(reading, bytes, text, arena);
  // "12:30" may as well be minutes and seconds, or a score.
  return target.chosen || bytes.size() >= 8;
}

}  // namespace tarn::files
