#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/table.h"
#include "sync/definition.h"
#include "sync/state/checkpoint.h"

// What a sync and its crew tell each other: JSON on one line, without secrets. FromJson throws
// kUsage for any other text, and for that of another version of tarn.
namespace tarn {

struct SpreadPlan {
  std::string staging;  // Staging::address
  std::string job;      // What Staging::Open gave.
  Definition definition;
  Checkpoint checkpoint;  // Has just the shard to read, with the `meaning` that it has now.
  TableLayout layout;
  std::string token;           // SharedState::token
  std::vector<size_t> bounds;  // Each part's first slice, and then the number of slices.

  static SpreadPlan FromJson(std::string_view text);
  std::string ToJson() const;
};

// Says that one attempt at a part is staged whole.
struct Receipt {
  std::string job;
  size_t part = 0;
  std::string parcel;  // Its name, which no other attempt has.
  std::string hash;    // Of the parcel's label.

  static Receipt FromJson(std::string_view text);
  std::string ToJson() const;
};

}  // namespace tarn
