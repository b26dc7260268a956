#pragma once

#include <set>
#include <string>

#include "sync/plan/target.h"
#include "sync/state/checkpoint.h"
#include "sync/state/recorded_table.h"

namespace tarn {

// What a table is to be after a sync, before any source is opened.
struct Redefinition {
  Definition definition;
  TableOptions options;
  Checkpoint checkpoint;          // Has every shard; a new one has no columns yet.
  std::set<std::string> to_read;  // Shards, by id. The others keep the rows that they have.
};

// Lays what the target states over what is recorded, if anything is. Throws where that would lose
// rows by accident: for another source, a missing shard, or kept rows that nothing would keep.
Redefinition Redefine(const Target& target, const RecordedTable* recorded);

}  // namespace tarn
