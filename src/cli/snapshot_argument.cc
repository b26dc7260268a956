#include "cli/snapshot_argument.h"

#include <fmt/format.h>

#include <charconv>
#include <optional>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/catalog.h"

namespace tarn {
namespace {

// Takes the fields of an ISO 8601 time off the front of a text.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool Take(std::string_view prefix) {
    if (!EqualsIgnoringCase(rest_.substr(0, prefix.size()), prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  bool AtDigit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }

  int Number(int digits, int most) {
    int number = 0;
    for (; digits > 0 && AtDigit(); --digits) {
      number = (number * 10) + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    Require(digits == 0 && number <= most);
    return number;
  }

  void Require(bool condition) { valid_ = valid_ && condition; }
  bool AtEnd() const { return rest_.empty(); }
  bool valid() const { return valid_; }

 private:
  std::string_view rest_;
  bool valid_ = true;
};

int64_t TakeDay(Scanner& text) {
  CivilDate date = {.year = text.Number(4, 9999)};
  text.Require(text.Take("-"));
  date.month = text.Number(2, 12);
  text.Require(text.Take("-"));
  date.day = text.Number(2, 31);
  text.Require(date.month > 0);
  if (!text.valid()) return 0;
  text.Require(DateOfDay(DayOfDate(date)).day == date.day);
  return DayOfDate(date);
}

int64_t TakeTimeOfDay(Scanner& text) {
  int64_t micros = text.Number(2, 23) * kMicrosPerHour;
  text.Require(text.Take(":"));
  micros += 60 * kMicrosPerSecond * text.Number(2, 59);
  if (!text.Take(":")) return micros;
  micros += kMicrosPerSecond * text.Number(2, 59);
  if (!text.Take(".")) return micros;
  for (int64_t unit = kMicrosPerSecond / 10; text.AtDigit(); unit /= 10) {
    micros += unit * text.Number(1, 9);
  }
  return micros;
}

int64_t TakeOffset(Scanner& text) {
  text.Take(" ");
  if (text.AtEnd() || text.Take("Z") || text.Take("UTC")) return 0;
  const bool west = text.Take("-");
  text.Require(west || text.Take("+"));
  int64_t micros = text.Number(2, 23) * kMicrosPerHour;
  if (text.Take(":") || text.AtDigit()) micros += 60 * kMicrosPerSecond * text.Number(2, 59);
  return west ? -micros : micros;
}

std::optional<int64_t> ParseIsoTime(std::string_view iso) {
  Scanner text(iso);
  int64_t time = TakeDay(text) * kMicrosPerDay;
  if (text.Take("T") || text.Take(" ")) {
    time += TakeTimeOfDay(text);
    time -= TakeOffset(text);
  }
  if (!text.valid() || !text.AtEnd()) return std::nullopt;
  return time;
}

}  // namespace

SnapshotArgument SnapshotArgument::Parse(std::string_view text) {
  text = Trim(text);
  int64_t number = 0;
  const char* const end = std::to_address(text.end());
  const auto [rest, error] = std::from_chars(std::to_address(text.begin()), end, number);
  if (error == std::errc() && rest == end && number >= 0) return {.value = number};
  if (const auto time = ParseIsoTime(text)) return {.is_time = true, .value = *time};
  try {
    const std::string_view length = text.ends_with(" ago") ? text.substr(0, text.size() - 4) : text;
    return {.is_time = true, .value = Now() - ParseDuration(length).count()};
  } catch (const Error&) {
    throw Error(ErrorKind::kUsage, fmt::format("'{}' is neither a snapshot nor a time", text))
        .WithHint(
            "give a number from `tarn log`, a time such as 2026-06-24T09:30+02:00, "
            "or how long ago, such as 2h");
  }
}

int64_t ResolveSnapshot(const Catalog& catalog, std::string_view text) {
  const SnapshotArgument argument = SnapshotArgument::Parse(text);
  return argument.is_time ? catalog.SnapshotAt(argument.value) : argument.value;
}

}  // namespace tarn
