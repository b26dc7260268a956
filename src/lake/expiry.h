#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "lake/lake.h"

namespace tarn {

inline constexpr std::chrono::microseconds kKeepVersions = std::chrono::days(7);

// The versions of one table, given oldest first, that were replaced more than `keep` before `now`.
// Without `keep` that is seven days, and beyond the newest 24, one version stays for each hour.
std::vector<TableVersion> VersionsToExpire(std::span<const TableVersion> history, int64_t now,
                                           std::optional<std::chrono::microseconds> keep);

// Removes the table's stored files that no version lists, and returns their size.
// REQUIRES: the caller holds the table, and its tree is published.
int64_t RemoveUnlisted(Lake& lake, const std::string& table);

}  // namespace tarn
