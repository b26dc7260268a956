#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace tarn {

struct ZstdOptions {
  int level = 1;
  bool checksum = false;
  // At level 1, looks for repeats with fewer tries. Names, ids and titles, whose repeats are long,
  // take a third less time for about 4% more bytes. Prose would lose far more.
  bool short_values = false;
};

size_t ZstdBound(size_t size);

// Writes one frame to `out`, which has room for ZstdBound, and returns its size. Each thread keeps
// its context from call to call.
size_t CompressZstd(std::string_view bytes, std::span<char> out, const ZstdOptions& options);

}  // namespace tarn
