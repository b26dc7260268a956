#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/resources.h"
#include "connectors/files/input_file.h"

namespace tarn::files {

struct PushedTable;

struct Listing {
  std::vector<InputFile> files;  // In the order of their paths.
  std::string format;            // Empty if there is no file.
  std::vector<std::string> notes;
  std::shared_ptr<const PushedTable> pushed;  // Set if these are the files of one.
};

// Throws kSource if the folder or the one file that a pattern names is missing. On S3, where an
// empty folder is a missing one, it passes over folders.
void CheckBase(const std::string& pattern);

// `format` may be empty. Throws as CheckBase, and if the files are of several formats or too many.
Listing ListFiles(const std::string& pattern, const std::string& format,
                  const Resources& resources);

}  // namespace tarn::files
