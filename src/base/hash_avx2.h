#pragma once

#include <cstddef>
#include <cstdint>

namespace tarn {

// Hash64's value at twice the speed of the packaged xxHash. REQUIRES: an x86 processor with AVX2.
uint64_t Hash64WithAvx2(const char* bytes, size_t size, uint64_t seed);

}  // namespace tarn
