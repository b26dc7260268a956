#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace tarn {

size_t ZstdBound(size_t size);

// Writes one frame to `out`, which has room for ZstdBound, and returns its size. Each thread keeps
// its context from call to call.
size_t CompressZstd(std::string_view bytes, std::span<char> out, int level, bool checksum);

}  // namespace tarn
