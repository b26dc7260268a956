#include "sync/tracking/tracker.h"

namespace tarn {

// Fingerprints from before a log's changes still serve, as a range that a change has touched never
// gets its old fingerprint back. The rows that the log added are compared whatever has changed.
ShardChange Tracker::Find(TableReader& reader, const ShardState& state) {
  const Resources& resources = state.stage.resources;
  const bool comparable = state.comparable && state.unplaced <= RowMatcher::MostRows(resources) / 4;
  ShardChange change = FindChange(reader, state.ranges.Load(), comparable, state.files, resources);
  std::vector<Interval>& stale = change.rereading.stale;
  if (state.unplaced > 0 && change.changed)
    stale.insert(stale.begin(), {.first = kUnplaced, .last = kUnplaced});
  return change;
}

void Tracker::Finish(ShardCheckpoint& shard, std::vector<std::string>& /*notes*/) {
  shard.contents.clear();
  shard.cursor.clear();
  shard.log_position.clear();
  shard.unplaced = 0;
}

}  // namespace tarn
