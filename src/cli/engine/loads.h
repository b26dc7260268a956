#pragma once

#include <string>
#include <vector>

#include "base/progress.h"
#include "cli/engine/deliveries.h"
#include "cli/engine/job.h"
#include "cli/invocation.h"
#include "cli/json.h"
#include "load/load.h"

namespace tarn {

// A load, as it was asked for and as it went.
struct LoadRun {
  LoadRequest request;
  LoadReport report;
};

// Relative paths start at `folder`.
LoadRequest LoadRequestOf(const Options& options, const std::string& folder);

// Runs one [loads] block under RecordDelivery. It prints nothing.
LoadRun RunLoadBlock(const Invocation& invocation, const Block& block, DeliverWhen when,
                     Progress& progress);

// Runs and reports each block, whatever became of those before. Returns their entries for --json.
std::vector<Json> RunLoadBlocks(Job& job, const Invocation& invocation,
                                const std::vector<Block>& blocks, DeliverWhen when);

// Tells people, unless --json is given, and returns the entry for that.
Json ReportLoad(Job& job, const Invocation& invocation, const LoadRun& run,
                const std::string& prefix = "");

// "loaded 5 rows into public.t at postgresql://db/site (truncate, 0.10 s)"
std::string Headline(const LoadRun& run);

}  // namespace tarn
