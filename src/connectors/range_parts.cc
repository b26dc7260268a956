#include "connectors/range_parts.h"

#include <algorithm>

namespace tarn {

std::vector<Range> JoinParts(std::vector<Range> parts) {
  const auto first = [](const Range& range) { return range.positions.first; };
  if (!std::ranges::is_sorted(parts, {}, first)) std::ranges::stable_sort(parts, {}, first);
  size_t count = 0;
  for (const Range& part : parts) {
    if (count > 0 && parts[count - 1].positions == part.positions) {
      parts[count - 1].fingerprint += part.fingerprint;
    } else {
      parts[count++] = part;
    }
  }
  parts.resize(count);
  return parts;
}

}  // namespace tarn
