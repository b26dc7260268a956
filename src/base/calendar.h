#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tarn {

// Times are microseconds, and dates are days, since 1970 in UTC. The calendar is Gregorian
// throughout, and has a year 0.
inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerHour = 3600 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

struct CivilDate {
  int32_t year;
  int32_t month;
  int32_t day;
};

constexpr int64_t FloorDivide(int64_t a, int64_t b) { return (a / b) - (a % b < 0 ? 1 : 0); }

int64_t Now();

// std::chrono's years end at 32767; these take every year that a database can hold.
CivilDate DateOfDay(int64_t days);
int64_t DayOfDate(CivilDate date);

// As DuckDB writes them: "2026-01-15", "12:30:00.5", "2026-01-15 12:30:00.5".
std::string FormatDate(int64_t days);
std::string FormatTimeOfDay(int64_t micros);
std::string FormatTimestamp(int64_t micros);

// Reads just what FormatDate writes.
std::optional<int64_t> ParseDate(std::string_view text);

}  // namespace tarn
