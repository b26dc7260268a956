#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <vector>

#include "connectors/source.h"
#include "connectors/sqlite/relation.h"
#include "connectors/sqlite/types/column_builder.h"
#include "connectors/sqlite/types/type_choice.h"

namespace tarn::sqlite {

// Turns blocks of SQLite's values into batches, and sets bad rows apart. For one thread.
class BatchBuilder {
 public:
  struct Policy {
    bool may_widen = true;
    bool keep_bad_rows = false;
  };

  // `relation` and `choices` must outlive it, and stay as they are.
  BatchBuilder(const Relation& relation, std::span<const TypeChoice> choices, Policy policy);

  // Takes the bad rows out of `block`. Throws TypeMisfit or kData, as the policy has it.
  void Add(RowBlock& block);

  bool Empty() const { return batch_.rows.positions.empty() && batch_.bad_rows.empty(); }
  bool Full() const;
  SourceBatch Finish();

  // The conversions in a column of all batches so far.
  const OutcomeCounts& counts(size_t column) const { return counts_[column]; }

 private:
  bool Stage(const RowBlock& block);
  void RemoveBadRows(RowBlock& block);
  void Reject(const RowBlock& block, size_t row, size_t column);

  const Relation& relation_;
  std::span<const TypeChoice> choices_;
  Policy policy_;
  std::vector<SourceColumn> columns_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<ColumnBuilder> builders_;
  std::vector<OutcomeCounts> counts_;
  SourceBatch batch_;
  size_t bad_bytes_ = 0;
};

}  // namespace tarn::sqlite
