#include "connectors/values/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "base/number_text.h"

namespace tarn {
namespace {

constexpr auto kPowersOfTen = [] {
  std::array<Int128, 39> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// Two decimals with this many digits never read as the same double.
constexpr int kDigitsOfDouble = 15;

// The number `digits` times 10 to the power `exponent`, with no zero at either end of `digits`.
struct Decimal {
  bool negative = false;
  std::string digits;
  int64_t exponent = 0;

  bool operator==(const Decimal& other) const = default;
};

std::optional<Decimal> ParseDecimal(std::string_view text) {
  Decimal decimal{.negative = text.starts_with('-')};
  if (decimal.negative || text.starts_with('+')) text.remove_prefix(1);
  if (const size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    const std::optional<int> exponent = SignedNumberFrom<int>(text.substr(e + 1));
    if (!exponent) return std::nullopt;
    decimal.exponent = *exponent;
    text = text.substr(0, e);
  }
  std::string& digits = decimal.digits = text;
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    decimal.exponent -= static_cast<int64_t>(digits.size() - point);
  }
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos) return {};
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return Decimal();
  for (; digits.back() == '0'; digits.pop_back()) ++decimal.exponent;
  return decimal;
}

// Servers spell their decimals so: a few digits, just `scale` of them after the point.
std::optional<int64_t> ScalePlainText(std::string_view text, int scale) {
  constexpr size_t kLongest = 18;
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  if (text.size() > kLongest || std::ssize(text) <= scale) return std::nullopt;
  const size_t point = scale > 0 ? text.size() - scale - 1 : text.size();
  int64_t number = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i == point ? text[i] != '.' : text[i] < '0' || text[i] > '9') return std::nullopt;
    if (i != point) number = (number * 10) + (text[i] - '0');
  }
  return negative ? -number : number;
}

std::optional<Int128> ScaleText(std::string_view text, int precision, int scale) {
  if (const std::optional<int64_t> plain = ScalePlainText(text, scale))
    return std::abs(*plain) < kPowersOfTen[precision] ? std::optional<Int128>(*plain)
                                                      : std::nullopt;
  const std::optional<Decimal> decimal = ParseDecimal(text);
  if (!decimal) return std::nullopt;
  const int64_t zeros = decimal->exponent + scale;
  if (zeros < 0 || std::ssize(decimal->digits) + zeros > precision) return std::nullopt;
  Int128 number = 0;
  for (const char digit : decimal->digits) number = (number * 10) + (digit - '0');
  return (decimal->negative ? -number : number) * kPowersOfTen[zeros];
}

}  // namespace

std::string NumberText(const Value& number) {
  if (number.kind == Kind::kInteger) return fmt::to_string(number.integer());
  if (std::isinf(number.real())) return number.real() < 0 ? "-Inf" : "Inf";
  const std::string text = fmt::to_string(number.real());
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::optional<Int128> ToScaledInteger(const Value& value, int precision, int scale) {
  if (value.kind == Kind::kText) return ScaleText(value.bytes(), precision, scale);
  if (value.kind == Kind::kInteger) {
    const Int128 limit = kPowersOfTen[precision - scale];
    if (value.integer() <= -limit || value.integer() >= limit) return std::nullopt;
    return value.integer() * kPowersOfTen[scale];
  }
  if (value.kind != Kind::kReal) return std::nullopt;

  // Prices and the like need no detour through text.
  if (scale <= kDigitsOfDouble) {
    const auto power = [](int exponent) {
      return static_cast<double>(static_cast<int64_t>(kPowersOfTen[exponent]));
    };
    const double scaled = std::rint(value.real() * power(scale));
    if (std::abs(scaled) < power(std::min(precision, kDigitsOfDouble)) &&
        scaled / power(scale) == value.real()) {
      return static_cast<int64_t>(scaled);
    }
  }
  // The shortest spelling of a large whole number has zeros for its last digits.
  const bool whole = std::abs(value.real()) >= 0x1p53;
  return ScaleText(whole ? fmt::format("{:.0f}", value.real()) : NumberText(value), precision,
                   scale);
}

std::optional<double> ToDouble(const Value& value) {
  if (value.kind == Kind::kReal) return value.real();
  if (value.kind == Kind::kInteger) {
    const auto real = static_cast<double>(value.integer());
    if (real >= 0x1p63 || static_cast<int64_t>(real) != value.integer()) return std::nullopt;
    return real;
  }
  if (value.kind != Kind::kText) return std::nullopt;
  const std::optional<double> real = SignedNumberFrom<double>(value.bytes());
  if (!real || ParseDecimal(value.bytes()) != ParseDecimal(fmt::to_string(*real))) return {};
  return real;
}

std::optional<float> ToFloat(const Value& value) {
  const std::optional<double> real = ToDouble(value);
  if (!real) return std::nullopt;
  const auto narrow = static_cast<float>(*real);
  if (narrow == *real || std::isnan(*real)) return narrow;
  return SignedNumberFrom<double>(fmt::to_string(narrow)) == real ? std::optional(narrow)
                                                                  : std::nullopt;
}

}  // namespace tarn
