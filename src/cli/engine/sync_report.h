#pragma once

#include <span>
#include <string>

#include "cli/json.h"
#include "sync/sync.h"

// A sync's reports in words and in JSON. Only PlanText's result is printable as it is.
namespace tarn {

// One line: what happened to a table that did not fail.
std::string Headline(const SyncReport& report);
// One line that sums up all tables.
std::string Summary(std::span<const SyncReport> reports, const std::string& lake, double seconds);
// What --dry-run shows for a table.
std::string PlanText(const SyncReport& report, const LakePaths& lake);

Json ToJson(const SyncReport& report);

}  // namespace tarn
