#include "base/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace tarn {

// NOLINTBEGIN(concurrency-mt-unsafe): it is called before there are threads.
void PrepareHeapForBurst() {
  constexpr int kBurstBytes = 24 << 20;
  constexpr uintptr_t kHugePage = 2 << 20;
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 2 * kBurstBytes);
  mallopt(M_TOP_PAD, kBurstBytes);
  // Asking for more than the heap has left makes it grow by the pad.
  const uintptr_t start = (reinterpret_cast<uintptr_t>(sbrk(0)) / kHugePage + 1) * kHugePage;
  void* volatile block = std::malloc(kHugePage);
  std::free(block);
  madvise(reinterpret_cast<void*>(start), kBurstBytes - kHugePage, MADV_HUGEPAGE);
  mallopt(M_TOP_PAD, 1 << 20);
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace tarn
