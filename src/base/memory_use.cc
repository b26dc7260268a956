#include "base/memory_use.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace tarn {

MemoryUse MemoryUse::Now() {
  std::array<char, 256> text = {};
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const ssize_t size = read(file, text.data(), text.size() - 1);
  close(file);
  if (size <= 0) return {};
  std::array<int64_t, 6> fields = {};
  char* rest = text.data();
  for (int64_t& bytes : fields) bytes = std::strtoll(rest, &rest, 10) * sysconf(_SC_PAGESIZE);
  const auto [all, resident, of_files, code, unused, mapped] = fields;
  return {.resident = resident, .own = resident - of_files, .mapped = mapped};
}

}  // namespace tarn
