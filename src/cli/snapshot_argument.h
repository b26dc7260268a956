#pragma once

#include <cstdint>
#include <string_view>

namespace tarn {

class Catalog;

// The value of --at or --since.
struct SnapshotArgument {
  bool is_time = false;
  int64_t value = 0;  // A snapshot's number, or a time.

  // Reads a number, a duration such as "2h" for that long ago, or an ISO date or time, which is
  // in UTC unless it has an offset. A date is its midnight. Throws kUsage.
  static SnapshotArgument Parse(std::string_view text);
};

// The snapshot that `text` names. Catalog::Pin tells whether a number exists.
int64_t ResolveSnapshot(const Catalog& catalog, std::string_view text);

}  // namespace tarn
