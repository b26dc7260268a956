#include "base/units.h"

#include <fmt/format.h>

#include <charconv>
#include <initializer_list>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace tarn {
namespace {

struct Unit {
  std::string_view spellings;  // Between spaces.
  double factor;
};

std::optional<int64_t> ParseQuantity(std::string_view text, std::initializer_list<Unit> units) {
  text = Trim(text);
  double number = 0;
  const char* const end = std::to_address(text.end());
  const auto [rest, error] =
      std::from_chars(std::to_address(text.begin()), end, number, std::chars_format::fixed);
  if (error != std::errc() || !(number >= 0)) return std::nullopt;
  if (number == 0 && rest == end) return 0;
  const std::string spelling = fmt::format(" {} ", Lowercase(Trim(std::string_view(rest, end))));
  for (const Unit& unit : units) {
    if (unit.spellings.find(spelling) != std::string_view::npos && number * unit.factor < 4e18) {
      return static_cast<int64_t>(number * unit.factor);
    }
  }
  return std::nullopt;
}

}  // namespace

int64_t ParseSize(std::string_view text) {
  const auto bytes = ParseQuantity(text, {{" b ", 1},
                                          {" k kb ", 1e3},
                                          {" m mb ", 1e6},
                                          {" g gb ", 1e9},
                                          {" t tb ", 1e12},
                                          {" kib ", 0x1p10},
                                          {" mib ", 0x1p20},
                                          {" gib ", 0x1p30},
                                          {" tib ", 0x1p40}});
  if (bytes) return *bytes;
  throw Error(ErrorKind::kUsage, fmt::format("'{}' is not a size", text))
      .WithHint("give a number and a unit, such as 512MB or 2GB");
}

std::chrono::microseconds ParseDuration(std::string_view text) {
  const auto micros = ParseQuantity(text, {{" ms ", 1e3},
                                           {" s sec second seconds ", 1e6},
                                           {" m min minute minutes ", 60e6},
                                           {" h hour hours ", 3600e6},
                                           {" d day days ", 86400e6},
                                           {" w week weeks ", 604800e6}});
  if (micros) return std::chrono::microseconds(*micros);
  throw Error(ErrorKind::kUsage, fmt::format("'{}' is not a duration", text))
      .WithHint("give a number and a unit, such as 30s, 10m, 2h or 7d");
}

std::string FormatSize(int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes);
  for (const char* unit : {"kB", "MB", "GB"}) {
    size /= 1000;
    if (size < 999.5) return fmt::format("{:.{}f} {}", size, size < 99.95 ? 1 : 0, unit);
  }
  return fmt::format("{:.1f} TB", size / 1000);
}

std::string FormatDuration(std::chrono::duration<double> length) {
  const double seconds = length.count();
  if (seconds < 10) return fmt::format("{:.2f} s", seconds);
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  if (seconds < 172800) return fmt::format("{:.0f} h", seconds / 3600);
  return fmt::format("{:.0f} days", seconds / 86400);
}

std::string FormatCount(int64_t count) {
  std::string digits = std::to_string(count);
  const size_t sign = count < 0 ? 1 : 0;
  for (size_t end = digits.size(); end > 3 + sign; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string FormatCount(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

}  // namespace tarn
