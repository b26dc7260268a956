#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "connectors/mysql/checksums.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/relation.h"
#include "connectors/source.h"
#include "connectors/values/batch_builder.h"

namespace tarn::mysql {

// Reads rows of a relation into batches. For one thread, and of no more use once it has thrown.
class SliceDecoder {
 public:
  // `relation` must outlive it.
  SliceDecoder(const Relation& relation, bool keep_bad_rows);

  // Passes the rows that meet `condition` to `sink`. If `summed`, they are whole ranges, whose
  // sums it returns; if not, their position is 0.
  std::vector<RangeSum> Read(Connection& connection, const std::string& condition, bool summed,
                             const std::function<void(SourceBatch)>& sink);

  // The conversions in a column of all rows so far.
  const OutcomeCounts& counts(size_t column) const { return builder_.counts(column); }
  int64_t zero_dates(size_t column) const { return zero_dates_[column]; }

 private:
  const Relation& relation_;
  RowBlock block_;
  BatchBuilder builder_;
  std::vector<int64_t> zero_dates_;
};

}  // namespace tarn::mysql
