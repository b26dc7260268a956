#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "cli/invocation.h"
#include "serve/scheduler.h"

namespace tarn {

// The jobs of `tarn serve`, from tarn.toml and from the lake as it is now: tables, then views,
// then loads. A block that cannot be used gives a job that fails. Throws if the lake cannot be
// read.
std::vector<ScheduledJob> PlanJobs(const std::shared_ptr<const Invocation>& invocation);

// Write to standard error, after the time. --quiet silences the first. Any thread may call.
void LogLine(const Invocation& invocation, std::string_view line);
void LogError(Error error);

}  // namespace tarn
