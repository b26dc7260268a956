#include "sync/tracking/trackers.h"

#include "catalog/catalog_writer.h"
#include "connectors/registry.h"
#include "sync/tracking/cursor_tracker.h"
#include "sync/tracking/file_tracker.h"
#include "sync/tracking/log_tracker.h"
#include "sync/tracking/log_upkeep.h"

namespace tarn {

std::unique_ptr<Tracker> Trackers::For(Blueprint& blueprint, const ShardCheckpoint& shard,
                                       Stage& stage) {
  const SourceTraits traits = SourceTraits::Of(shard.shard.address);
  if (traits.is_files()) return TrackFiles(blueprint, shard, stage);
  if (traits.kind == SourceTraits::Kind::kPushedTree) return TrackPushes(blueprint, shard);
  if (!blueprint.options().cursor.empty()) return TrackByCursor(blueprint, shard);
  if (!blueprint.options().cdc) return std::make_unique<Tracker>();
  ChangeLog& log =
      pool_.Log(shard.shard.address, blueprint.options().password, lake_.catalog().Uuid());
  if (shard.log_position.empty()) held_logs_.push_back(HoldLog(lake_, shard.shard.address));
  lake_.progress().Begin("joining the source's log", 0);
  return TrackByLog(blueprint, shard, log, progress_);
}

}  // namespace tarn
