#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/shared_state.h"
#include "lake/held_table.h"
#include "sync/plan/blueprint.h"
#include "sync/rows/rejects.h"
#include "sync/spread/crew.h"
#include "sync/spread/part.h"

namespace tarn {

// The sync's side of reading one shard through a Crew.
class Spread {
 public:
  // Removes what a killed run has left on the staging place. Throws kUsage unless other machines
  // can read the state of `reader`, which is the shard's. REQUIRES: the blueprint has a crew.
  Spread(Lake& lake, HeldTable& table, Blueprint& blueprint, TableReader& reader);
  Spread(const Spread&) = delete;
  Spread& operator=(const Spread&) = delete;
  // Clears the staging place after a failure, if it can.
  ~Spread();

  // False for a shard that is too small to have parts.
  bool IsWorthwhile() const { return state_.slices.size() > 1; }

  // Has the crew read the whole shard, closes its reader, and brings one attempt at each part into
  // the table's stage. The bad rows go to `rejects`.
  Part Read(const ShardCheckpoint& shard, const FileFormat& format, PartitionFolders& folders,
            Rejects& rejects);

 private:
  SpreadPlan MakePlan(const ShardCheckpoint& shard);
  std::vector<Receipt> AwaitReceipts(const SpreadPlan& plan) const;

  Lake& lake_;
  HeldTable& table_;
  Blueprint& blueprint_;
  const Crew& crew_;
  const SharedState state_;
  const std::string meaning_;
  Staging staging_;
  bool is_open_ = false;
};

// The error for a source whose state only one process can read.
Error CannotSpread();

}  // namespace tarn
