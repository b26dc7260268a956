#include "sql/scalar_text.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <vector>

#include "base/calendar.h"
#include "base/text.h"

namespace tarn {
namespace {

void AppendTwoDigits(int64_t value, std::string& out) {
  if (value > 99) return AppendInteger(value, out);
  out += static_cast<char>('0' + (value / 10));
  out += static_cast<char>('0' + (value % 10));
}

template <typename Float>
void AppendShortest(Float value, std::string& out) {
  if (std::isnan(value)) value = std::abs(value);
  std::array<char, 32> buffer;
  const Float size = std::abs(value);
  const auto notation =
      size == 0 || (size >= static_cast<Float>(1e-4) && size < static_cast<Float>(1e16))
          ? std::chars_format::fixed
          : std::chars_format::scientific;
  const std::string_view text(buffer.data(),
                              std::to_chars(buffer.begin(), buffer.end(), value, notation).ptr);
  out += text;
  if (text.find_first_of(".en") == std::string_view::npos) out += ".0";
}

// Returns false for a finite value.
template <typename Integer>
bool AppendInfinity(Integer value, std::string& out) {
  constexpr Integer kInfinity = std::numeric_limits<Integer>::max();
  if (value != kInfinity && value != -kInfinity) return false;
  out += value > 0 ? "infinity" : "-infinity";
  return true;
}

}  // namespace

void AppendInteger(int64_t value, std::string& out) {
  const fmt::format_int text(value);
  out.append(text.data(), text.size());
}

void AppendUnsigned(UInt128 value, std::string& out) {
  std::array<char, 40> buffer;
  out.append(buffer.data(), fmt::format_to(buffer.data(), FMT_COMPILE("{}"), value));
}

void AppendDecimal(Int128 units, int scale, std::string& out) {
  if (units < 0) out += '-';
  const size_t start = out.size();
  AppendUnsigned(units < 0 ? -static_cast<UInt128>(units) : static_cast<UInt128>(units), out);
  if (scale == 0) return;
  const auto fraction = static_cast<size_t>(scale);
  const size_t digits = out.size() - start;
  if (digits <= fraction) out.insert(start, fraction + 1 - digits, '0');
  out.insert(out.size() - fraction, 1, '.');
}

void AppendFloat(float value, std::string& out) { AppendShortest(value, out); }
void AppendFloat(double value, std::string& out) { AppendShortest(value, out); }

void AppendDate(int32_t days, std::string& out) {
  if (AppendInfinity(days, out)) return;
  const CivilDate date = DateOfDay(days);
  const int64_t year = date.year > 0 ? date.year : 1 - date.year;
  AppendTwoDigits(year / 100, out);
  AppendTwoDigits(year % 100, out);
  out += '-';
  AppendTwoDigits(date.month, out);
  out += '-';
  AppendTwoDigits(date.day, out);
  if (date.year <= 0) out += " (BC)";
}

void AppendTime(int64_t ticks, int64_t ticks_per_second, std::string& out) {
  const int64_t seconds = ticks / ticks_per_second;
  AppendTwoDigits(seconds / 3600, out);
  out += ':';
  AppendTwoDigits(seconds / 60 % 60, out);
  out += ':';
  AppendTwoDigits(seconds % 60, out);
  if (ticks % ticks_per_second == 0) return;
  // The leading 1 keeps the fraction's zeros, and gives way to the point.
  const size_t point = out.size();
  AppendInteger(ticks_per_second + (ticks % ticks_per_second), out);
  out[point] = '.';
  out.erase(out.find_last_not_of('0') + 1);
}

void AppendTimestamp(int64_t ticks, int64_t ticks_per_second, std::string_view zone,
                     std::string& out) {
  if (AppendInfinity(ticks, out)) return;
  const int64_t ticks_per_day = ticks_per_second * 86400;
  AppendDate(static_cast<int32_t>(FloorDivide(ticks, ticks_per_day)), out);
  out += ' ';
  AppendTime(((ticks % ticks_per_day) + ticks_per_day) % ticks_per_day, ticks_per_second, out);
  out += zone;
}

void AppendInterval(int32_t months, int32_t days, int64_t micros, std::string& out) {
  const size_t start = out.size();
  const auto part = [&](int64_t count, std::string_view unit) {
    if (count != 0) out += fmt::format("{} {}{} ", count, unit, std::abs(count) == 1 ? "" : "s");
  };
  part(months / 12, "year");
  part(months % 12, "month");
  part(days, "day");
  if (micros == 0 && out.size() > start) return out.pop_back();
  if (micros < 0) out += '-';
  AppendTime(std::abs(micros), kMicrosPerSecond, out);
}

void AppendBlob(std::string_view bytes, std::string& out) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  for (const char c : bytes) {
    const auto byte = static_cast<uint8_t>(c);
    if (byte >= ' ' && byte <= '~' && c != '\\' && c != '\'' && c != '"') {
      out += c;
    } else {
      out += {'\\', 'x', kHex[byte >> 4], kHex[byte & 15]};
    }
  }
}

void AppendUuid(std::string_view bytes, std::string& out) {
  constexpr std::string_view kHex = "0123456789abcdef";
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) out += '-';
    const auto byte = static_cast<uint8_t>(bytes[i]);
    out += {kHex[byte >> 4], kHex[byte & 15]};
  }
}

// Microseconds are in the top 40 bits. Below them, seconds east count down from the largest zone.
void AppendTimeWithZone(uint64_t packed, std::string& out) {
  constexpr int64_t kLargestZone = (16 * 3600) - 1;
  AppendTime(static_cast<int64_t>(packed >> 24), kMicrosPerSecond, out);
  const int64_t east = kLargestZone - static_cast<int64_t>(packed & 0xFFFFFF);
  out += east < 0 ? '-' : '+';
  AppendTime(std::abs(east), 1, out);
  if (east % 60 == 0) out.resize(out.size() - (east % 3600 == 0 ? 6 : 3));
}

// The first byte counts the padding bits that open the second.
void AppendBits(std::string_view bytes, std::string& out) {
  for (size_t bit = 8 + static_cast<uint8_t>(bytes[0]); bit < bytes.size() * 8; ++bit) {
    out += (static_cast<uint8_t>(bytes[bit / 8]) & (0x80U >> (bit % 8))) != 0 ? '1' : '0';
  }
}

// Three bytes of sign and length, then the magnitude, big end first and inverted if negative.
void AppendBignum(std::string_view bytes, std::string& out) {
  constexpr uint64_t kBase = 1'000'000'000;
  const bool negative = (static_cast<uint8_t>(bytes[0]) & 0x80U) == 0;
  std::vector<uint64_t> limbs = {0};
  for (const char c : bytes.substr(3)) {
    uint64_t carry = static_cast<uint8_t>(c) ^ (negative ? 0xFFU : 0U);
    for (uint64_t& limb : limbs) {
      carry += limb * 256;
      limb = carry % kBase;
      carry /= kBase;
    }
    if (carry > 0) limbs.push_back(carry);
  }
  out += fmt::format("{}{}", negative ? "-" : "", limbs.back());
  for (size_t i = limbs.size() - 1; i-- > 0;) out += fmt::format("{:09}", limbs[i]);
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  size_t copied = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\') continue;
    out += text.substr(copied, i - copied);
    copied = i + 1;
    const size_t named = std::string_view("\"\\\n\r\t").find(c);
    if (named == std::string_view::npos) {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      out += {'\\', std::string_view("\"\\nrt")[named]};
    }
  }
  out += text.substr(copied);
  out += '"';
}

void AppendStrictJson(std::string_view json, std::string& out) {
  constexpr std::string_view kSeparators = " \t\r\n,:[]{}";
  for (size_t i = 0; i < json.size();) {
    const char c = json[i];
    size_t end = i + 1;
    if (c == '"') {
      while (end < json.size() && json[end] != '"') end += json[end] == '\\' ? 2 : 1;
      out += json.substr(i, ++end - i);
    } else if (kSeparators.find(c) == std::string_view::npos) {
      end = std::min(json.find_first_of(kSeparators, i), json.size());
      const std::string word = Lowercase(json.substr(i, end - i));
      if (word.ends_with("nan")) {
        out += "\"NaN\"";
      } else if (word.find("inf") != std::string::npos) {
        out += c == '-' ? "\"-Infinity\"" : "\"Infinity\"";
      } else {
        out += json.substr(i, end - i);
      }
    } else if (c > ' ') {
      if ((c == ']' || c == '}') && out.ends_with(',')) out.pop_back();
      out += c;
    }
    i = end;
  }
}

}  // namespace tarn
