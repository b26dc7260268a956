#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "connectors/values/row_block.h"
#include "lake/rows.h"

namespace tarn::kafka {

struct Message {
  int32_t partition = 0;
  int32_t epoch = -1;  // That of the leader which took it.
  int64_t offset = 0;
  int64_t millis = -1;  // Negative if it has no time.
  Position order = 0;   // Grows within a partition, and follows the time across them.
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;  // Nullopt for a tombstone.
};

// Messages that one thread decodes at a time.
struct MessageBlock {
  static constexpr size_t kFullBytes = size_t{2} << 20;

  std::vector<Message> messages;
  Arena arena;

  size_t bytes() const { return arena.allocated() + (messages.size() * sizeof(Message)); }
};

}  // namespace tarn::kafka
