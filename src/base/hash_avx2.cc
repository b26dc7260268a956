// All of this file is compiled for AVX2, so it must share no inline function with another.
#include "base/hash_avx2.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tarn {

uint64_t Hash64WithAvx2(const char* bytes, size_t size, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes, size, seed);
}

}  // namespace tarn
