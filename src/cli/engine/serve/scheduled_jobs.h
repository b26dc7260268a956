#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/invocation.h"
#include "serve/scheduler.h"

namespace tarn {

// The jobs of `tarn serve`, from tarn.toml and from the lake as it is now: tables, then views,
// loads, pushes. A block that cannot be used gives a job that fails. Throws if the lake cannot be
// read.
std::vector<ScheduledJob> PlanJobs(const std::shared_ptr<const Invocation>& invocation);

// The tables that have a source, and that no job syncs.
std::vector<std::string> UnscheduledTables(const Invocation& invocation);

}  // namespace tarn
