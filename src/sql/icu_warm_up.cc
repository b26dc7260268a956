#include "sql/icu_warm_up.h"

#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <string>

namespace tarn {

void WarmUpIcu() {
  using AddLikelySubtags = int32_t(const char* locale, char* out, int32_t size, int* status);
  void* library = dlopen("libicuuc.so", RTLD_LAZY);
  if (library == nullptr) return;
  // ICU ends each name with its major version.
  for (int version = 78; version < 100; ++version) {
    const std::string name = "uloc_addLikelySubtags_" + std::to_string(version);
    if (void* function = dlsym(library, name.c_str())) {
      std::array<char, 64> locale = {};
      int status = 0;
      reinterpret_cast<AddLikelySubtags*>(function)("en", locale.data(), locale.size(), &status);
      return;
    }
  }
}

}  // namespace tarn
