#pragma once

#include <arrow/type_fwd.h>

#include <string>
#include <vector>

#include "connectors/postgres/load/column_types.h"
#include "connectors/postgres/types/binary_form.h"
#include "connectors/target.h"

namespace tarn::postgres {

// Writes batches as the rows of a COPY: binary if every column has a binary form, and else text.
// Any thread may call it.
class RowEncoder {
 public:
  // `carriages` are those of the plan's columns. The plan must outlive it.
  RowEncoder(const LoadPlan& plan, std::vector<Carriage> carriages);

  bool binary() const { return binary_; }

  // The result lies in `buffer`. Throws kData for a value that the server would round.
  std::string_view Encode(const LoadBatch& batch, std::string& buffer) const;

 private:
  const LoadPlan* plan_;
  std::vector<Carriage> carriages_;
  bool binary_;
};

// The two formats.
std::string_view EncodeBinary(const arrow::RecordBatch& rows,
                              const std::vector<Carriage>& carriages, std::string& buffer);
void AppendTextRows(const arrow::RecordBatch& rows, const std::vector<Carriage>& carriages,
                    std::string& out);

// A value of DuckDB's INTERVAL, or of the struct that a lake has for one.
Duration IntervalAt(const arrow::ArrayData& values, int64_t index);
std::string_view BytesAt(const arrow::ArrayData& values, int64_t index);

}  // namespace tarn::postgres
