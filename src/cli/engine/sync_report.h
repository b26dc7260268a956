#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/json.h"
#include "sync/sync.h"

// A sync's reports in words and in JSON. Only PlanText's result is printable as it is.
namespace tarn {

// One line: what happened to a table that did not fail.
std::string Headline(const SyncReport& report);
// Whether a wildcard left the table out. One full-text index makes six of these, so they are told
// together: one line for each reason.
bool IsPassedOver(const SyncReport& report);
std::vector<std::string> PassedOverLines(std::span<const SyncReport> reports);
// One line that sums up all tables.
std::string Summary(std::span<const SyncReport> reports, const std::string& lake, double seconds);
// What --dry-run shows for a table.
std::string PlanText(const SyncReport& report, const LakePaths& lake);

Json ToJson(const SyncReport& report);

}  // namespace tarn
