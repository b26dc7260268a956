#include "base/time_zone.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"

namespace tarn {
namespace {

int64_t Micros(std::chrono::seconds seconds) { return seconds.count() * kMicrosPerSecond; }

std::chrono::seconds WholeSeconds(int64_t micros) {
  return std::chrono::seconds(FloorDivide(micros, kMicrosPerSecond));
}

const std::chrono::time_zone* FindRules(const std::string& name) {
  const std::chrono::tzdb& database = std::chrono::get_tzdb();
  std::vector<std::string> names;
  for (const auto& zone : database.zones) names.emplace_back(zone.name());
  for (const auto& link : database.links) names.emplace_back(link.name());
  for (const std::string& known : names) {
    if (EqualsIgnoringCase(known, name)) return database.locate_zone(known);
  }
  const std::optional<std::string> nearest = NearestName(name, names);
  throw Error(ErrorKind::kUsage, fmt::format("unknown time zone '{}'", name))
      .WithHint(nearest ? fmt::format("did you mean '{}'?", *nearest)
                        : "give a name such as Europe/Berlin, or an offset such as +05:30");
}

}  // namespace

std::optional<int64_t> ParseUtcOffset(std::string_view text) {
  if (text == "Z" || text == "z") return 0;
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  const auto two_digits = [](std::string_view digits, int limit) {
    if (digits.size() != 2 || digits.find_first_not_of("0123456789") != std::string_view::npos) {
      return -1;
    }
    const int number = ((digits[0] - '0') * 10) + (digits[1] - '0');
    return number < limit ? number : -1;
  };
  const int64_t hours = two_digits(text.substr(1, 2), 24);
  if (hours < 0) return std::nullopt;
  const int minutes = text.size() == 3 ? 0 : two_digits(text.substr(text[3] == ':' ? 4 : 3), 60);
  if (minutes < 0) return std::nullopt;
  return ((hours * 60) + minutes) * (text[0] == '-' ? -60 : 60) * kMicrosPerSecond;
}

TimeZone::TimeZone(const std::string& name) {
  if (EqualsIgnoringCase(name, "UTC")) return;
  if (const std::optional<int64_t> offset = ParseUtcOffset(name)) {
    offset_ = *offset;
    return;
  }
  rules_ = FindRules(name);
  plain_until_ = plain_from_;
}

TimeZone::Instant TimeZone::LookUp(int64_t local) {
  const std::chrono::local_info info =
      rules_->get_info(std::chrono::local_seconds(WholeSeconds(local)));
  const int64_t micros = local - Micros(info.first.offset);
  if (info.result == std::chrono::local_info::ambiguous) return {micros, Clock::kRepeated};
  if (info.result == std::chrono::local_info::nonexistent) return {micros, Clock::kSkipped};

  // No offset or change of offset passes a day, so only times near the ends can be in doubt.
  constexpr std::chrono::seconds kMargin = std::chrono::days(2);
  constexpr std::chrono::seconds kFar = std::chrono::years(20'000);
  offset_ = Micros(info.first.offset);
  plain_from_ = Micros(std::max(info.first.begin.time_since_epoch(), -kFar) + kMargin);
  plain_until_ = Micros(std::min(info.first.end.time_since_epoch(), kFar) - kMargin);
  return {micros, Clock::kPlain};
}

int64_t TimeZone::ToLocal(int64_t instant) const {
  if (rules_ == nullptr) return instant + offset_;
  return instant + Micros(rules_->get_info(std::chrono::sys_seconds(WholeSeconds(instant))).offset);
}

}  // namespace tarn
