#pragma once

#include <cstddef>
#include <functional>

#include "base/file.h"

namespace tarn {

// Does an fsync on each of `count` files or folders, of which only a few are open at a time.
// Throws kIo.
void SyncTogether(size_t count, const std::function<File(size_t)>& open);

}  // namespace tarn
