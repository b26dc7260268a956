#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "connectors/source.h"
#include "lake/stage.h"
#include "sync/rows/keys.h"
#include "sync/state/checkpoint.h"
#include "sync/tracking/shard_change.h"

namespace tarn {

// What the lake holds of one shard, in the layout that the table is to keep.
struct ShardState {
  const Stage& stage;
  std::span<const DataFile> files;
  StatsFinder stats;
  StoredRanges& ranges;
  bool same_values = false;  // A row that was not written since would be read as it was.
  bool comparable = false;   // Besides, `ranges` still mean what they did.
  int64_t unplaced = 0;
  bool has_bad_rows = false;
};

// Finds what one attempt at a shard must read. This one goes by fingerprints; others stand in for
// them with a cursor or a log. It is made before the shard's reader is opened.
class Tracker {
 public:
  Tracker() = default;
  Tracker(const Tracker&) = delete;
  Tracker& operator=(const Tracker&) = delete;
  virtual ~Tracker() = default;

  virtual ShardChange Find(TableReader& reader, const ShardState& state);

  // Called instead where the whole shard is read, whatever has changed.
  virtual void Skip(TableReader& /*reader*/) {}

  // Sees the rows that were read, in the table's layout, and returns those that count. Any thread
  // may call.
  virtual Rows Admit(Rows rows) { return rows; }

  // Stands in for Admit where others have read the whole shard into these files.
  virtual void AdmitFiles(const Stage& /*stage*/, std::span<const DataFile> /*files*/) {}

  // Whether the rest of a shard can be read without what an earlier attempt has read.
  virtual bool CanResume() const { return true; }

  // Edits `old` so that the rows which left the source stay, where the table has no key.
  virtual KeyCounts KeepWithoutKey(const KeyedChange& /*change*/,
                                   std::vector<EditedFile>& /*old*/) {
    return {};
  }

  // Notes how far the shard has been read, and adds sentences for the report.
  virtual void Finish(ShardCheckpoint& shard, std::vector<std::string>& notes);
};

}  // namespace tarn
