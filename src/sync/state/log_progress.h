#pragma once

#include <map>
#include <string>
#include <string_view>

#include "sync/state/checkpoint.h"

namespace tarn {

// TableHealth::log_progress: how far each shard's log is known to hold no change after the position
// in its checkpoint. It lets an idle table move on without a snapshot for each step, and says
// nothing of any other checkpoint, such as a restored one.
class LogProgress {
 public:
  static LogProgress FromJson(std::string_view text);
  // Leaves out what says nothing of `checkpoint`.
  std::string ToJson(const Checkpoint& checkpoint) const;

  std::string PositionOf(const ShardCheckpoint& shard) const {
    const auto found = positions_.find(KeyOf(shard));
    return found == positions_.end() ? shard.log_position : found->second;
  }
  void Advance(const ShardCheckpoint& shard, const std::string& position) {
    positions_[KeyOf(shard)] = position;
  }

 private:
  static std::string KeyOf(const ShardCheckpoint& shard) {
    return shard.log_position + '@' + shard.shard.Id();
  }

  std::map<std::string, std::string> positions_;
};

}  // namespace tarn
