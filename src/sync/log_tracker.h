#pragma once

#include <memory>

#include "connectors/change_log.h"
#include "sync/blueprint.h"
#include "sync/log_progress.h"
#include "sync/tracker.h"

namespace tarn {

// --cdc: reads only the rows whose keys the source's log names. Whatever the log cannot tell is
// left to fingerprints, so a gap in it costs time and never a row.
std::unique_ptr<Tracker> TrackByLog(Blueprint& blueprint, const ShardCheckpoint& shard,
                                    ChangeLog& log, LogProgress& progress);

}  // namespace tarn
