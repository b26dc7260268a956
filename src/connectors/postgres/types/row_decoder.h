#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/types/column_decoder.h"
#include "connectors/source.h"

namespace tarn::postgres {

// Turns the rows of a binary COPY into batches, and sets bad rows apart. For one thread.
class RowDecoder {
 public:
  // `plans` must outlive it. A value comes in binary if its plan says so, and else as text under
  // kTextSettings. `label` names the table in errors.
  RowDecoder(const ColumnPlans& plans, std::string label, bool keep_bad_rows);

  // `fields` are a row after its count of them. `place` finds a bad row that has no key. Such a
  // row throws kData, unless they are kept.
  template <typename Place>
  void Add(std::string_view fields, Position position, const Place& place) {
    bytes_ += fields.size() + sizeof position;
    const size_t culprit = Decode(fields);
    if (culprit < columns_.size()) return Reject(fields, culprit, position, place());
    batch_.rows.positions.push_back(position);
  }

  bool Empty() const { return bytes_ == 0; }
  bool Full() const { return bytes_ >= full_bytes_; }
  SourceBatch Finish();

  // The conversions in a column of all batches so far.
  const OutcomeCounts& counts(size_t column) const { return columns_[column].counts(); }

 private:
  // Returns the first column that refuses its value, or else the number of columns.
  size_t Decode(std::string_view fields);
  void Reject(std::string_view fields, size_t culprit, Position position, std::string place);

  const ColumnPlans& plans_;
  std::string label_;
  bool keep_bad_rows_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<ColumnDecoder> columns_;
  SourceBatch batch_;
  size_t bytes_ = 0;
  size_t full_bytes_;
};

}  // namespace tarn::postgres
