#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "base/error.h"
#include "connectors/kafka/message_block.h"

namespace tarn::kafka {

// What the last messages that were read of a partition are like. An unclean election or a restored
// broker gives their offsets to other messages, which a later look at them shows. Leader epochs
// alone would not, as a restored broker repeats them.
struct Landmark {
  // Most often enough to hold a message, where others are markers of transactions.
  static constexpr int64_t kOffsets = 16;

  int64_t since = 0;   // The look begins here.
  int64_t last = -1;   // Negative until a message is read.
  int32_t epoch = -1;  // The greatest so far, as is the time.
  int64_t millis = -1;
  uint32_t hash = 0;  // Of the last message.
  int64_t floor = 0;  // The first offset that was read and is still there. It is not stored.

  // Leaves `hash` to the caller, as few messages stay the last for long.
  void Note(const Message& message) {
    if (last < 0) since = floor = message.offset;
    since = std::max(since, message.offset + 1 - kOffsets);
    last = message.offset;
    epoch = std::max(epoch, message.epoch);
    millis = std::max(millis, message.millis);
  }

  // For a look that met no message: those that took the place of others may lie further back.
  bool Widen() {
    if (last < 0 || since <= floor) return false;
    since = std::max(floor, since - (kOffsets * (last + 1 - since)));
    return true;
  }

  // Whether a message at an offset that was read can be the one that was there. Compaction removes
  // messages, so one that is missing proves nothing.
  bool Allows(const Message& message) const;

  static uint32_t HashOf(const Message& message);
};

Error CutBack(const std::string& topic, size_t partition, int64_t next);

}  // namespace tarn::kafka
