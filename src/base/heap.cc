#include "base/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>

namespace tarn {

// NOLINTBEGIN(concurrency-mt-unsafe): they are called before there are threads.
void PrepareHeapForBurst() {
  constexpr size_t kHugePage = 2 << 20;
  constexpr size_t kBurstBytes = 6 * kHugePage;
  mallopt(M_MMAP_THRESHOLD, 2 * kBurstBytes);
  void* volatile burst = std::aligned_alloc(kHugePage, kBurstBytes);
  // With a block after it, malloc_trim cannot give the stretch back to the system.
  [[maybe_unused]] static void* volatile anchor = std::malloc(kHugePage);
  madvise(burst, kBurstBytes, MADV_HUGEPAGE);
  std::free(burst);
  // A page of long values gets a buffer of 8 MB, which must not be mapped anew each time.
  mallopt(M_MMAP_THRESHOLD, 5 * kHugePage);
  mallopt(M_TRIM_THRESHOLD, kBurstBytes);
  mallopt(M_TOP_PAD, kHugePage / 2);
}

void PrepareHeapForChurn() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}
// NOLINTEND(concurrency-mt-unsafe)

void MakeHeapThrifty() {
  constexpr int kLargeBytes = 128 << 10;
  // NOLINTBEGIN(concurrency-mt-unsafe): it takes malloc's lock.
  mallopt(M_MMAP_THRESHOLD, kLargeBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kLargeBytes);
  mallopt(M_TOP_PAD, kLargeBytes);
  // NOLINTEND(concurrency-mt-unsafe)
}

void ReleaseFreedMemory() { malloc_trim(0); }

}  // namespace tarn
