#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "cli/engine/deliveries.h"
#include "cli/engine/job.h"

namespace tarn {

// The loads and pushes of a bare `tarn sync --follow`. A block with `every` runs that often. Any
// other runs at the start, and then whenever the lake has changed and the block has had its rest.
class FollowedDeliveries {
 public:
  // Both must outlive it.
  FollowedDeliveries(const Invocation& invocation, Job& job) : invocation_(invocation), job_(job) {}

  // Runs the blocks that are due, and tells of changes and failures. Call it after each round.
  // Throws kInterrupted.
  void KeepUp();

 private:
  struct Pace {
    std::chrono::steady_clock::time_point due;
    std::optional<int64_t> delivered;  // The latest snapshot that a run has seen to.
  };
  // Tells its own news after `prefix`. Returns its entry for --json, unless there was nothing to
  // do.
  using Deliver = std::function<std::optional<Json>(const std::string& prefix)>;

  void RunIfDue(DeliveryKind kind, const Block& block, const Deliver& deliver);

  const Invocation& invocation_;
  Job& job_;
  std::map<const Block*, Pace> paces_;
};

}  // namespace tarn
