#pragma once

#include <string>
#include <vector>

#include "catalog/table.h"
#include "sync/plan/redefine.h"
#include "sync/plan/shard_readers.h"
#include "sync/plan/target.h"
#include "sync/state/recorded_table.h"

namespace tarn {

// What one sync means to make of a table: its definition, shards, columns and key.
class Blueprint {
 public:
  // `recorded` is null for a first sync; it and `pool` must outlive this. It opens the sources only
  // if the checkpoint cannot tell their columns.
  Blueprint(SourcePool& pool, const Target& target, const RecordedTable* recorded);

  // Asks the sources for their columns again: see ShardReaders::Describe.
  void Describe(bool survey);
  // Keeps the columns that the source has dropped, as kept rows need. Returns whether that is news.
  bool KeepDroppedColumns();

  const RecordedTable* recorded() const { return recorded_; }
  const Definition& definition() const { return next_.definition; }
  const TableOptions& options() const { return next_.options; }
  const Checkpoint& checkpoint() const { return next_.checkpoint; }
  const TableLayout& layout() const { return layout_; }
  ShardReaders& readers() { return readers_; }
  bool full() const { return full_; }
  const Crew* crew() const { return crew_; }

  bool Reads(const std::string& shard_id) const { return next_.to_read.contains(shard_id); }
  // Whether the table's files can stay as they are.
  bool KeepsFormat() const;
  // Whether, besides, a row that has not changed in the source needs no reading.
  bool KeepsRows() const;
  // Whether a shard's own constraints make the key unique.
  bool KeyIsEnforced(const ShardCheckpoint& shard) const;

  std::vector<std::string> Addresses() const;
  // Sentences about the sources, and about how the columns differ from the recorded ones.
  std::vector<std::string> Notes() const;

 private:
  void Lay();
  std::vector<Column> DroppedColumns() const;
  std::vector<std::string> ChooseKey() const;
  void CheckKeyContinues() const;

  const RecordedTable* recorded_;
  bool full_;
  const Crew* crew_;
  Redefinition next_;
  ShardReaders readers_;
  bool keeps_dropped_columns_;
  TableLayout layout_;
};

}  // namespace tarn
