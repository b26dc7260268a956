#pragma once

#include <string>

#include "view/plan.h"

// The arithmetic of a grouping's running totals, as SQL.
namespace tarn {

// The state of the groups in `core`.
std::string StateSql(const Grouping& grouping, const std::string& core);

// For each group in the rows that a core gains and loses, either of which may be empty: its keys,
// and the totals of both sides.
std::string DeltaSql(const Grouping& grouping, const std::string& added,
                     const std::string& removed);

// Over a row `wanted` of that delta and the row `old` of the state, which is all NULL for a new
// group: the items of the next state, and `tarn_lost`, which is true if they cannot be known from
// these. That is so when an extreme leaves, and when a float does, since subtracting it would
// leave its rounding error behind.
std::string NextStateItems(const Grouping& grouping);

}  // namespace tarn
