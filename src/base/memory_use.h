#pragma once

#include <cstdint>

namespace tarn {

// The memory of this process, in bytes.
struct MemoryUse {
  // Allocates nothing. All are 0 if the system does not tell.
  static MemoryUse Now();

  int64_t resident = 0;  // In RAM.
  int64_t own = 0;       // The part of that which no file holds, as one does the code.
  int64_t mapped = 0;    // Writable, whether it is in RAM or not.
};

}  // namespace tarn
