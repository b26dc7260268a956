#include "cli/snapshot_argument.h"

#include <fmt/format.h>

#include <charconv>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/units.h"
#include "catalog/catalog.h"

namespace tarn {

SnapshotArgument SnapshotArgument::Parse(std::string_view text) {
  text = Trim(text);
  int64_t number = 0;
  const char* const end = std::to_address(text.end());
  const auto [rest, error] = std::from_chars(std::to_address(text.begin()), end, number);
  if (error == std::errc() && rest == end && number >= 0) return {.value = number};
  if (const auto time = ParseTime(text)) {
    return {.is_time = true, .value = time->local - time->offset.value_or(0)};
  }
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
