#pragma once

#include <memory>
#include <vector>

#include "base/file.h"
#include "lake/lake.h"
#include "sync/plan/blueprint.h"
#include "sync/source_pool.h"
#include "sync/state/log_progress.h"
#include "sync/tracking/tracker.h"

namespace tarn {

// Makes the trackers of one table's sync, as its options ask. It must last until the commit.
class Trackers {
 public:
  Trackers(Lake& lake, SourcePool& pool, const TableHealth& health)
      : lake_(lake), pool_(pool), progress_(LogProgress::FromJson(health.log_progress)) {}

  // The arguments must outlive the result. It may close the blueprint's reader.
  std::unique_ptr<Tracker> For(Blueprint& blueprint, const ShardCheckpoint& shard, Stage& stage);

  const LogProgress& progress() const { return progress_; }

 private:
  Lake& lake_;
  SourcePool& pool_;
  LogProgress progress_;
  std::vector<File> held_logs_;
};

}  // namespace tarn
