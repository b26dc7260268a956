#include "base/time_text.h"

#include <array>
#include <bit>
#include <chrono>
#include <cstring>

#include "base/calendar.h"
#include "base/error.h"
#include "base/time_zone.h"
#include "base/units.h"

namespace tarn {
namespace {

constexpr int64_t kNone = INT64_MIN;  // Cheaper than an optional, and every row comes this way.
constexpr uint32_t kNoNumber = 100;   // Out of range for every pair of digits.

uint32_t Digit(char c) { return static_cast<uint32_t>(c - '0'); }

uint32_t TwoDigits(const char* at) {
  return Digit(at[0]) < 10 && Digit(at[1]) < 10 ? (Digit(at[0]) * 10) + Digit(at[1]) : kNoNumber;
}

// The numbers of "24-03-01" or "10:00:00", read as one word.
inline std::array<uint32_t, 3> ThreePairs(const char* at, char separator) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kSeparators = 0x0000'0100'0001'0000;
  constexpr uint64_t kDigits = 0x0101'0001'0100'0101;
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  word ^= (kDigits * '0') | (kSeparators * separator);
  // A byte's top bit gets set if it is over 9 in place of a digit, or over 0 elsewhere.
  const uint64_t excess = word | (word + (kDigits * (0x7f - 9)) + (kSeparators * 0x7f));
  if ((excess & ((kDigits | kSeparators) * 0x80)) != 0) return {kNoNumber, kNoNumber, kNoNumber};
  word = (word * 10) + (word >> 8);
  return {static_cast<uint8_t>(word), static_cast<uint8_t>(word >> 24),
          static_cast<uint8_t>(word >> 48)};
}

// These two consume what they read.

[[gnu::always_inline]] inline int64_t TakeDay(std::string_view& text) {
  if (text.size() < 10) return kNone;
  const uint32_t century = TwoDigits(text.data());
  const auto [year, month, day] = ThreePairs(&text[2], '-');
  const std::chrono::year_month_day date{
      std::chrono::year(static_cast<int>((century * 100) + year)), std::chrono::month(month),
      std::chrono::day(day)};
  const bool in_any_month = day - 1 < 28 && month - 1 < 12;
  if (century == kNoNumber || !(in_any_month || date.ok())) return kNone;
  text.remove_prefix(10);
  return std::chrono::sys_days(date).time_since_epoch().count();
}

[[gnu::always_inline]] inline int64_t TakeClock(std::string_view& text) {
  if (text.size() < 5 || text[2] != ':') return kNone;
  const bool has_seconds = text.size() >= 8 && text[5] == ':';
  const auto [hour, minute, second] =
      has_seconds ? ThreePairs(text.data(), ':')
                  : std::array{TwoDigits(text.data()), TwoDigits(&text[3]), 0U};
  if (hour > 23 || minute > 59 || second > 59) return kNone;
  text.remove_prefix(has_seconds ? 8 : 5);

  int64_t micros = ((hour * 3600) + (minute * 60) + second) * kMicrosPerSecond;
  if (!has_seconds || text.size() < 2 || text[0] != '.' || Digit(text[1]) > 9) return micros;
  text.remove_prefix(1);
  for (uint32_t weight = kMicrosPerSecond / 10; !text.empty() && Digit(text[0]) < 10;
       weight /= 10) {
    if (weight == 0 && text[0] != '0') return kNone;
    micros += Digit(text[0]) * weight;
    text.remove_prefix(1);
  }
  return micros;
}

bool ReadTime(std::string_view text, WrittenTime& time) {
  const int64_t day = TakeDay(text);
  if (day == kNone) return false;
  time.local = day * kMicrosPerDay;
  if (text.empty()) return true;

  if (text[0] != ' ' && text[0] != 'T') return false;
  text.remove_prefix(1);
  const int64_t clock = TakeClock(text);
  if (clock == kNone) return false;
  time.local += clock;
  time.has_clock = true;
  if (text.empty()) return true;

  if (text[0] == ' ') text.remove_prefix(1);
  time.offset = text == "Z" || text == "UTC" ? 0 : ParseUtcOffset(text);
  return time.offset.has_value();
}

}  // namespace

std::optional<WrittenTime> ParseTime(std::string_view text) {
  // Filled in place: copying it as a whole would stall on the stores of its parts.
  std::optional<WrittenTime> time = WrittenTime();
  if (!ReadTime(text, *time)) time.reset();
  return time;
}

std::optional<int64_t> ParseMoment(std::string_view text) {
  if (const auto time = ParseTime(text)) return time->local - time->offset.value_or(0);
  try {
    const std::string_view length = text.ends_with(" ago") ? text.substr(0, text.size() - 4) : text;
    return Now() - ParseDuration(length).count();
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<int64_t> ParseTimeOfDay(std::string_view text) {
  const int64_t clock = TakeClock(text);
  return clock != kNone && text.empty() ? std::optional(clock) : std::nullopt;
}

}  // namespace tarn
