#include "base/time_text.h"

#include <chrono>

#include "base/calendar.h"
#include "base/time_zone.h"

namespace tarn {
namespace {

constexpr uint32_t kNoNumber = 1'000'000;  // Out of range for every part of a time.

uint32_t Digit(char c) { return static_cast<uint32_t>(c - '0'); }

uint32_t TwoDigits(const char* at) {
  return Digit(at[0]) < 10 && Digit(at[1]) < 10 ? (Digit(at[0]) * 10) + Digit(at[1]) : kNoNumber;
}

// These two consume what they read.

inline std::optional<int64_t> TakeDay(std::string_view& text) {
  if (text.size() < 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const uint32_t year = (TwoDigits(text.data()) * 100) + TwoDigits(&text[2]);
  const uint32_t month = TwoDigits(&text[5]);
  const uint32_t day = TwoDigits(&text[8]);
  if (year >= kNoNumber || month == kNoNumber || day == kNoNumber) return std::nullopt;
  const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(year)),
                                         std::chrono::month(month), std::chrono::day(day)};
  if (!date.ok()) return std::nullopt;
  text.remove_prefix(10);
  return std::chrono::sys_days(date).time_since_epoch().count();
}

inline std::optional<int64_t> TakeClock(std::string_view& text) {
  if (text.size() < 5 || text[2] != ':') return std::nullopt;
  const bool has_seconds = text.size() >= 8 && text[5] == ':';
  const uint32_t hour = TwoDigits(text.data());
  const uint32_t minute = TwoDigits(&text[3]);
  const uint32_t second = has_seconds ? TwoDigits(&text[6]) : 0;
  if (hour > 23 || minute > 59 || second > 59) return std::nullopt;
  text.remove_prefix(has_seconds ? 8 : 5);

  int64_t micros = ((hour * 3600) + (minute * 60) + second) * kMicrosPerSecond;
  if (!has_seconds || text.size() < 2 || text[0] != '.' || Digit(text[1]) > 9) return micros;
  text.remove_prefix(1);
  for (uint32_t weight = kMicrosPerSecond / 10; !text.empty() && Digit(text[0]) < 10;
       weight /= 10) {
    if (weight == 0 && text[0] != '0') return std::nullopt;
    micros += Digit(text[0]) * weight;
    text.remove_prefix(1);
  }
  return micros;
}

}  // namespace

std::optional<WrittenTime> ParseTime(std::string_view text) {
  const std::optional<int64_t> day = TakeDay(text);
  if (!day) return std::nullopt;
  WrittenTime time{.local = *day * kMicrosPerDay};
  if (text.empty()) return time;

  if (text[0] != ' ' && text[0] != 'T') return std::nullopt;
  text.remove_prefix(1);
  const std::optional<int64_t> clock = TakeClock(text);
  if (!clock) return std::nullopt;
  time.local += *clock;
  time.has_clock = true;
  if (text.empty()) return time;

  if (text[0] == ' ') text.remove_prefix(1);
  time.offset = text == "UTC" ? 0 : ParseUtcOffset(text);
  return time.offset ? std::optional(time) : std::nullopt;
}

std::optional<int64_t> ParseTimeOfDay(std::string_view text) {
  const std::optional<int64_t> clock = TakeClock(text);
  return text.empty() ? clock : std::nullopt;
}

}  // namespace tarn
