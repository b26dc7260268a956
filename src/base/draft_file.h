#pragma once

#include <string>

#include "base/file.h"

namespace tarn {

// A private folder beside a file, in which its next version is made. One process at a time has
// it, and what a killed one left there is removed. Failures throw kIo.
class DraftFile {
 public:
  // Waits for its turn. `path` need not exist, and symbolic links are followed.
  explicit DraftFile(const std::string& path);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  // Removes the folder.
  ~DraftFile();

  const std::string& original() const { return original_; }
  const std::string& folder() const { return folder_.path(); }
  // Where the draft goes. It has the original's name.
  std::string path() const;

  // Each makes the draft the file, durably and in one step. Create throws if another program has
  // made the file meanwhile. Replace keeps its mode, and its owner and group where it may.
  void Create() const;
  void Replace() const;

 private:
  std::string original_;
  File folder_;
};

}  // namespace tarn
