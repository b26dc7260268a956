#pragma once

#include <algorithm>
#include <cstddef>

namespace tarn {

// The bytes of a full batch: few enough to reach the writer in the processor's cache, unless its
// arrays would be tiny.
inline size_t BatchSize(size_t columns) {
  return std::clamp<size_t>(columns << 14, 1 << 20, 4 << 20);
}

}  // namespace tarn
