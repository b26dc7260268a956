#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/resources.h"
#include "catalog/table.h"
#include "connectors/source.h"
#include "sync/rows/row_matcher.h"
#include "sync/state/checkpoint.h"
#include "sync/state/stored_ranges.h"

namespace tarn {

// ShardCheckpoint::meaning.
std::string MeaningOf(const TableReader& reader);
// Whether two of those agree on TableReader::ValueMeaning.
bool MeanSameValues(const std::string& a, const std::string& b);

// What must be read of a shard, found by setting its fingerprints against the recorded ones.
struct ShardChange {
  Rereading rereading;
  // With both, only `changed` needs reading. With neither, all does.
  std::optional<std::vector<Range>> ranges;
  std::optional<std::vector<Range>> changed;
  // Set with `rereading.pick`: only these need reading, and their rows lie at kUnplaced. The
  // recorded ranges stay.
  std::optional<std::vector<Slice>> slices;

  bool IsNone() const { return changed && changed->empty() && rereading.stale.empty(); }
  // Throws kSource if the slices are too many for memory.
  std::vector<Slice> Plan(TableReader& reader, const Resources& resources) const;
};

// Moves the rows, bad ones too, to kUnplaced.
void Unplace(SourceBatch& batch);

// `files` are the shard's. `comparable` says that the recorded ranges still mean what they did.
ShardChange FindChange(TableReader& reader, std::span<const Range> recorded, bool comparable,
                       std::span<const DataFile> files, const Resources& resources);

}  // namespace tarn
