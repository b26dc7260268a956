#pragma once

#include <memory>
#include <string>

#include "base/file.h"

namespace tarn {

// The only way to read a catalog's bytes without SQLite. Closing any descriptor of a file drops
// the locks that SQLite holds on it in other threads, and lets another process into the middle of
// their commit. So this one stays open until the path names another file. Any thread may call.
std::shared_ptr<const File> OpenCatalogFile(const std::string& path);

}  // namespace tarn
