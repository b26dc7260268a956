#pragma once

#include <string>

#include "base/file.h"

namespace tarn {

// The name of a private folder that no other session uses. Whoever needs the folder makes it.
// It is removed with this object or, after a kill, by the user's next session.
class SpillFolder {
 public:
  SpillFolder();
  SpillFolder(const SpillFolder&) = delete;
  SpillFolder& operator=(const SpillFolder&) = delete;
  ~SpillFolder();

  const std::string& path() const { return path_; }

 private:
  explicit SpillFolder(const std::string& parent);

  File locks_;  // A lock on byte N claims the folder N.
  std::string path_;
};

}  // namespace tarn
