#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/file_system.h"

namespace tarn {

// Makes written files read-only and durable, and their names too, from the folder `top` down.
void SealFiles(FileSystem& file_system, std::vector<std::string> files, const std::string& top);

// Adds `folder` and those above it, up to and including `top`.
void AddWithParents(std::set<std::string>& folders, std::string folder, const std::string& top);

}  // namespace tarn
