#include "base/resources.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.h"

namespace tarn {

Resources Resources::OfThisMachine() {
  Resources resources;
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) resources.threads = CPU_COUNT(&cores);

  int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  // A container's limit is "max" where it has none.
  if (const auto limit = ReadFileIfPresent("/sys/fs/cgroup/memory.max");
      limit && !limit->empty() && !limit->starts_with("max")) {
    memory = std::min<int64_t>(memory, std::stoll(*limit));
  }
  resources.memory_bytes = memory / 2;
  return resources;
}

}  // namespace tarn
