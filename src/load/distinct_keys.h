#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace tarn {

// Finds two rows with the same key, among more than memory holds.
class DistinctKeys {
 public:
  struct Repeat {
    std::string key;
    int64_t first_row = 0;
    int64_t second_row = 0;
  };

  // What does not fit a few megabytes goes to a nameless file in `folder`.
  explicit DistinctKeys(std::string folder) : folder_(std::move(folder)) {}

  // The keys of consecutive rows. Any thread may call it.
  void Add(std::span<const std::string> keys, int64_t first_row);

  // The repeat that comes earliest. REQUIRES: no call of Add is running.
  std::optional<Repeat> FindRepeat() const;

 private:
  // The keys whose hashes end alike, each after its row and size.
  struct Part {
    std::string recent;
    std::vector<std::pair<int64_t, size_t>> spilled;  // Offsets and sizes in the file.
  };

  std::string Gather(const Part& part, uint32_t pass, uint32_t passes) const;

  std::string folder_;
  std::mutex mutex_;
  std::array<Part, 1024> parts_;
  std::optional<File> file_;
  int64_t file_size_ = 0;
};

}  // namespace tarn
