#pragma once

#include <string>
#include <string_view>

#include "base/file.h"

namespace tarn {

// Where `path` leads from `folder`: an absolute one stays as it is.
inline std::string PathFrom(std::string_view folder, std::string_view path) {
  return path.starts_with('/') ? std::string(path) : JoinPath(folder, path);
}

}  // namespace tarn
