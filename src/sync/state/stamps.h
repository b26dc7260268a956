#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/hash.h"

namespace tarn {

// TableHealth::stamps holds one of these for each shard that has a TableReader::Stamp.
inline std::string StampMark(const std::string& shard_id, const std::optional<std::string>& stamp) {
  return stamp ? WideHash(*stamp, Hash64(shard_id)).ToHex() + ' ' : "";
}

inline bool HasMark(std::string_view stamps, std::string_view mark) {
  return !mark.empty() && stamps.find(mark) != std::string_view::npos;
}

}  // namespace tarn
