#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "connectors/source.h"
#include "connectors/values/column_builder.h"

namespace tarn {

// Why a sync stops at a bad row of the table that `label` names, unless the row's name says all.
// `fix` is the option that would take the value, if there is one.
Error BadRowError(const BadRow& bad, const std::string& label, std::string_view fix);

std::shared_ptr<arrow::Schema> SchemaOf(std::span<const SourceColumn> columns);

// Turns blocks of values into batches, and sets bad rows apart. For one thread.
class BatchBuilder {
 public:
  struct Policy {
    std::string label;  // Names the table in errors.
    bool keep_bad_rows = false;
    std::function<std::string(const RowBlock&, size_t row)> name_row;
    // Asked about every misfit. It may throw TypeMisfit.
    std::function<Refusal(size_t column, const Value& misfit)> refuse;
  };

  // A converter for each column.
  BatchBuilder(std::vector<SourceColumn> columns, std::vector<Converter> converters, Policy policy);

  // Takes the bad rows out of `block`. Throws kData for one, unless they are kept.
  void Add(RowBlock& block);

  bool Empty() const { return batch_.rows.positions.empty() && batch_.bad_rows.empty(); }
  bool Full() const;
  SourceBatch Finish();

  // The conversions in a column of all batches so far.
  const OutcomeCounts& counts(size_t column) const { return counts_[column]; }

 private:
  bool Stage(const RowBlock& block);
  void RemoveBadRows(RowBlock& block);
  void Reject(const RowBlock& block, size_t row, size_t column, const Refusal& refusal);

  Policy policy_;
  std::vector<SourceColumn> columns_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<ColumnBuilder> builders_;
  std::vector<OutcomeCounts> counts_;
  SourceBatch batch_;
  size_t bad_bytes_ = 0;
};

}  // namespace tarn
