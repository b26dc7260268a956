#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Times as SQLite's date functions and most programs write them. Digits finer than a microsecond
// must be zeros.
namespace tarn {

struct WrittenTime {
  int64_t local = 0;              // Microseconds since 1970, as the clock showed them.
  std::optional<int64_t> offset;  // Ahead of UTC, if the text states one.
  bool has_clock = false;         // Else it is a bare date.
};

// "2024-03-01", then perhaps " 10:00", ":00" and ".5", with "T" for the space, then perhaps a zone.
std::optional<WrittenTime> ParseTime(std::string_view text);

// A time as an option gives it: written out, in UTC unless it states a zone, or as "2h" or "2h
// ago".
std::optional<int64_t> ParseMoment(std::string_view text);

// "10:00", "10:00:00" or "10:00:00.5", as microseconds since midnight.
std::optional<int64_t> ParseTimeOfDay(std::string_view text);

}  // namespace tarn
