#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "catalog/table.h"
#include "lake/lake.h"

namespace tarn {

inline constexpr std::chrono::microseconds kKeepVersions = std::chrono::days(7);

// The versions of one table, given oldest first, that were replaced more than `keep` before `now`.
// Without `keep` that is seven days, and beyond the newest 24, one version stays for each hour.
std::vector<TableVersion> VersionsToExpire(std::span<const TableVersion> history, int64_t now,
                                           std::optional<std::chrono::microseconds> keep);

// Removes a table's stored files that the catalog does not list.
// REQUIRES: the caller holds the table for as long as this lives.
class Sweeper {
 public:
  // Unless the table is known to be tidy, the first sweep lists its data folders.
  explicit Sweeper(bool is_tidy = false) : is_tidy_(is_tidy), must_list_(!is_tidy) {}

  // Whether no sweep could find anything, now or later.
  bool is_tidy() const { return is_tidy_; }

  // Tells it of data files that were just made, or that the catalog may be about to forget. Call it
  // for any change, as that may also free packs.
  void Suspect(std::vector<std::string> paths);

  // `current` are the files of the latest version. Returns the size of what it removed.
  // REQUIRES: the table's tree is published.
  int64_t Sweep(Lake& lake, const std::string& table, std::span<const DataFile> current);

 private:
  bool is_tidy_;
  bool must_list_;
  std::unordered_set<std::string> suspects_;
};

}  // namespace tarn
