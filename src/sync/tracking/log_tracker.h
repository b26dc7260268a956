#pragma once

#include <memory>

#include "connectors/change_log.h"
#include "sync/plan/blueprint.h"
#include "sync/state/log_progress.h"
#include "sync/tracking/tracker.h"

namespace tarn {

// --cdc: reads only the rows whose keys the source's log names. Whatever the log cannot tell is
// left to fingerprints, so a gap in it costs time and never a row.
std::unique_ptr<Tracker> TrackByLog(Blueprint& blueprint, const ShardCheckpoint& shard,
                                    ChangeLog& log, LogProgress& progress);

}  // namespace tarn
