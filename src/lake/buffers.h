#pragma once

#include <arrow/buffer.h>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "lake/arrow_types.h"

namespace tarn {

// For buffers that come and go all the time. Aligned as Arrow prefers, each would need a larger
// hole in the heap than the last one left.
inline std::shared_ptr<arrow::ResizableBuffer> NewBuffer(int64_t bytes) {
  return Unwrap(arrow::AllocateResizableBuffer(bytes, alignof(std::max_align_t)));
}

}  // namespace tarn
