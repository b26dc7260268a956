#pragma once

#include <memory>

#include "sync/plan/blueprint.h"
#include "sync/tracking/tracker.h"

namespace tarn {

// --cursor: reads the rows from the greatest value seen, less the lookback, and those without a
// value. They are compared with the lake's rows in the same window, and replace others by key.
// Throws kUsage if the column or the lookback will not do.
std::unique_ptr<Tracker> TrackByCursor(const Blueprint& blueprint, const ShardCheckpoint& shard);

}  // namespace tarn
