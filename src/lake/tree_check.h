#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tarn {

// Whether the tree at `root` still holds the published names of these data files and nothing else,
// as it did at `checked_at`. It lists only the folders that have changed since; see tidy_mark.h.
bool TreeStillShows(const std::string& root, std::span<const std::string_view> paths,
                    int64_t checked_at);

// "k=1/x.data" lies in "k=1", and "k=1" in "".
std::string_view FolderOf(std::string_view path);

}  // namespace tarn
