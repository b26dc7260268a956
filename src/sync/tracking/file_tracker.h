#pragma once

#include <memory>

#include "sync/plan/blueprint.h"
#include "sync/tracking/tracker.h"

namespace tarn {

// For a shard that a FileReader reads. Throws kUsage for options that files do not take.
//
// Under a key, new files that come last replace rows by key. Any other change may uncover an older
// row, so all files are read.
//
// Under --keep-deleted without a key, the rows of a file that left are kept. The checkpoint's
// `contents` tell a file that comes back, under any name, so that its rows are not kept twice.
std::unique_ptr<Tracker> TrackFiles(const Blueprint& blueprint, const ShardCheckpoint& shard,
                                    Stage& stage);

// The same for a shard of a pushed tree.
std::unique_ptr<Tracker> TrackPushes(const Blueprint& blueprint, const ShardCheckpoint& shard);

}  // namespace tarn
