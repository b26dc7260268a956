#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/engine/deliveries.h"
#include "cli/engine/job.h"
#include "push/push.h"

namespace tarn {

// A push, as it was asked for and as it went.
struct PushRun {
  using Hear = std::function<void(const PushRequest&, const TablePushReport&)>;

  PushRequest request;
  PushReport report;
  std::vector<TablePushReport> tables;

  // Relative paths start at `folder`.
  static PushRun Of(const Invocation& invocation, const Options& options,
                    const std::string& folder);

  void Run(const LakePaths& lake, Progress& progress, const Hear& hear);
  std::optional<Error> FirstError() const;
  Json ToJson() const;
};

// Runs one [pushes] block under RecordDelivery. It prints nothing.
PushRun RunPushBlock(const Invocation& invocation, const Block& block, DeliverWhen when,
                     Progress& progress, const PushRun::Hear& hear);

// Runs and reports each block, whatever became of those before. Returns their entries for --json.
std::vector<Json> RunPushBlocks(Job& job, const Invocation& invocation,
                                const std::vector<Block>& blocks, DeliverWhen when);

// Tells people of each table, and counts it.
PushRun::Hear PushTeller(Job& job, const Invocation& invocation, std::string prefix);

// "videos: sent 1 file (570 kB) to s3://bucket/lake and removed 1 file in 0.10 s"
std::string Headline(const PushRequest& request, const TablePushReport& table);

}  // namespace tarn
