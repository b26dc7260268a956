#include "connectors/values/evidence.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "base/text.h"

namespace tarn {

void Evidence::Merge(const Evidence& other) {
  for (const auto& [holders, witness] : other.by_holders) {
    const auto [entry, added] = by_holders.emplace(holders, witness);
    if (witness.share < entry->second.share) entry->second = witness;
  }
  has_value |= other.has_value;
  has_empty_text |= other.has_empty_text;
  has_blob |= other.has_blob;
}

uint32_t Evidence::Holders() const {
  uint32_t holders = ~0U;
  for (const auto& entry : by_holders) holders &= entry.first;
  return holders;
}

std::string Evidence::Against(uint32_t candidates) const {
  std::vector<std::string> reasons;
  while (candidates != 0 && !by_holders.empty()) {
    const auto best = std::ranges::min_element(
        by_holders, {}, [&](const auto& entry) { return std::popcount(entry.first & candidates); });
    if ((best->first & candidates) == candidates) break;
    candidates &= best->first;
    reasons.push_back(best->second.text);
  }
  return Join(reasons, " and ");
}

}  // namespace tarn
