#pragma once

#include <cstdint>

namespace tarn {

// What one run may use: --threads and --memory.
struct Resources {
  int threads = 1;
  int64_t memory_bytes = 0;

  // The cores that this process may run on, and half the memory that it may take.
  static Resources OfThisMachine();
};

}  // namespace tarn
