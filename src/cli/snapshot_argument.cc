#include "cli/snapshot_argument.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/number_text.h"
#include "base/text.h"
#include "base/time_text.h"
#include "catalog/catalog.h"

namespace tarn {

SnapshotArgument SnapshotArgument::Parse(std::string_view text) {
  text = Trim(text);
  if (const auto number = NumberFrom<int64_t>(text); number >= 0) return {.value = *number};
  if (const std::optional<int64_t> time = ParseMoment(text))
    return {.is_time = true, .value = *time};
  throw Error(ErrorKind::kUsage, fmt::format("'{}' is neither a snapshot nor a time", text))
      .WithHint(
          "give a number from `tarn log`, a time such as 2026-06-24T09:30+02:00, "
          "or how long ago, such as 2h");
}

int64_t ResolveSnapshot(const Catalog& catalog, std::string_view text) {
  const SnapshotArgument argument = SnapshotArgument::Parse(text);
  return argument.is_time ? catalog.SnapshotAt(argument.value) : argument.value;
}

}  // namespace tarn
