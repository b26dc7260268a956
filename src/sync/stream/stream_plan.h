#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/stream.h"
#include "sync/plan/redefine.h"
#include "sync/state/recorded_table.h"

namespace tarn {

// What a sync means to make of a table whose sources are streams, as far as they have been read.
class StreamPlan {
 public:
  // `recorded` is null for a first sync, and must outlive this, as must `target`. Throws for
  // options that do not suit a stream, or that would lose rows.
  StreamPlan(const Target& target, const RecordedTable* recorded);

  StreamRequest RequestFor(const ShardCheckpoint& shard) const;
  // Takes the columns of a batch into the table's.
  void Adopt(std::span<const SourceColumn> columns);
  // Notes that the table has been committed as planned.
  void Settle();

  // Throws kUsage if the options do not fit the columns.
  TableLayout Layout() const;
  // The checkpoint, with the columns and the key of the moment.
  Checkpoint NextCheckpoint() const;

  const StreamTraits& traits() const { return traits_; }
  const Definition& definition() const { return next_.definition; }
  const TableOptions& options() const { return next_.options; }
  Checkpoint& checkpoint() { return next_.checkpoint; }
  bool Reads(const std::string& shard_id) const { return next_.to_read.contains(shard_id); }
  bool has_columns() const { return !columns_.empty(); }
  // Whether rows that the streams still have are read again, and replace their copies.
  bool rereads() const { return rereads_; }
  // Whether a shard that delivers a batch keeps none of its old rows.
  bool swaps_rows() const { return target_.replace; }
  bool changes_key() const { return changes_key_; }

 private:
  void CheckOptions() const;
  void ChooseRereading(const RecordedTable& recorded);

  const Target& target_;
  Redefinition next_;
  StreamTraits traits_;
  std::vector<SourceColumn> columns_;
  std::vector<std::string> unmet_;  // As in ReadRequest, and so is the next.
  std::vector<std::string> decided_;
  bool may_become_text_ = true;
  bool rereads_ = false;
  bool new_start_ = false;
  bool changes_key_ = false;
};

// Those of the layout's columns that are named; none unless it has all.
std::vector<Column> ColumnsNamed(const TableLayout& layout, std::span<const std::string> names);

}  // namespace tarn
