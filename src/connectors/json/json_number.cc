#include "connectors/json/json_number.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "connectors/values/numbers.h"

namespace tarn {
namespace {

// Two decimals with this many digits never read as the same double.
constexpr size_t kDigitsOfDouble = 15;
constexpr size_t kDigitsOfDecimal = 38;

size_t SkipDigits(std::string_view text, size_t at) {
  while (at < text.size() && text[at] >= '0' && text[at] <= '9') ++at;
  return at;
}

// The digits before any exponent, without a zero at either end.
class SignificantDigits {
 public:
  static constexpr size_t kMost = 40;

  explicit SignificantDigits(std::string_view number) {
    size_t count = 0;
    for (const char c : number) {
      if (c == 'e' || c == 'E') break;
      if (c < '0' || (c == '0' && count == 0)) continue;
      if (count < kMost) digits_[count] = c;
      ++count;
      if (c != '0') size_ = count;
    }
  }

  size_t size() const { return size_; }
  // REQUIRES: size() <= kMost.
  std::string_view view() const { return {digits_.data(), size_}; }

 private:
  std::array<char, kMost> digits_{};
  size_t size_ = 0;
};

// Programs write a double in the fewest digits that tell it from others, or in a fixed number.
bool GivesBackDigits(double real, std::string_view written) {
  if (written.size() <= kDigitsOfDouble && std::isnormal(real)) return true;
  const SignificantDigits digits(written);
  if (digits.size() > SignificantDigits::kMost) return false;
  const auto is_spelled = [&](auto... precision) {
    std::array<char, 2 * SignificantDigits::kMost> text{};
    char* const start = text.data();
    const auto end = std::to_chars(start, start + text.size(), real, std::chars_format::scientific,
                                   precision...);
    return SignificantDigits({start, end.ptr}).view() == digits.view();
  };
  return is_spelled() || is_spelled(static_cast<int>(digits.size()) - 1);
}

void ReadWhole(JsonValue& value, size_t digits) {
  int64_t number = 0;
  const char* const start = value.raw.data();
  if (std::from_chars(start, start + value.raw.size(), number).ec != std::errc()) {
    value.kind = digits <= kDigitsOfDecimal ? JsonKind::kHuge : JsonKind::kDigits;
    return;
  }
  const bool fits_double = digits <= kDigitsOfDouble || ToDouble(Value::Integer(number));
  value.kind = fits_double ? JsonKind::kInteger : JsonKind::kLong;
  value.bits = static_cast<uint64_t>(number);
}

void ReadFraction(JsonValue& value) {
  double real = 0;
  const char* const start = value.raw.data();
  const bool exact = std::from_chars(start, start + value.raw.size(), real).ec == std::errc() &&
                     GivesBackDigits(real, value.raw);
  value.kind = exact ? JsonKind::kReal : JsonKind::kDigits;
  value.bits = std::bit_cast<uint64_t>(real);
}

}  // namespace

bool ReadJsonNumber(JsonValue& value) {
  const std::string_view text = value.raw;
  const size_t first = text.starts_with('-') ? 1 : 0;
  size_t at = SkipDigits(text, first);
  if (at == first || (text[first] == '0' && at > first + 1)) return false;
  if (at == text.size()) {
    ReadWhole(value, at - first);
    return true;
  }
  const auto skip_some_digits = [&] {
    const size_t before = at;
    at = SkipDigits(text, at);
    return at > before;
  };
  if (text[at] == '.') {
    ++at;
    if (!skip_some_digits()) return false;
  }
  if (at < text.size() && (text[at] == 'e' || text[at] == 'E')) {
    ++at;
    if (at < text.size() && (text[at] == '+' || text[at] == '-')) ++at;
    if (!skip_some_digits()) return false;
  }
  if (at != text.size()) return false;
  ReadFraction(value);
  return true;
}

}  // namespace tarn
