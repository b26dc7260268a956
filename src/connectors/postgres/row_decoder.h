#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/columns.h"
#include "connectors/source.h"

namespace tarn::postgres {

class ColumnDecoder;

// How often each conversion was made, by the sentence that reports it.
using Conversions = std::map<std::string, int64_t>;

// Turns the server's rows into batches, and sets bad rows apart. For one thread.
class RowDecoder {
 public:
  // `plans` must outlive it. A value comes in binary if its plan says so, and else as text under
  // kTextSettings; clear `binary` to have every value as text. `label` names the table in errors.
  RowDecoder(const ColumnPlans& plans, std::string label, bool keep_bad_rows);
  RowDecoder(const RowDecoder&) = delete;
  RowDecoder& operator=(const RowDecoder&) = delete;
  ~RowDecoder();

  // One value for each planned column. A bad row throws kData, unless such rows are kept.
  void Add(std::span<const std::optional<std::string_view>> values, Position position);
  // The same of a row of a binary COPY, after its count of fields.
  void AddCopied(std::string_view row, Position position);

  bool Empty() const { return batch_.rows.positions.empty() && batch_.bad_rows.empty(); }
  bool Full() const { return bytes_ >= full_bytes_; }
  SourceBatch Finish();

  void CountConversions(Conversions& conversions) const;

 private:
  void Reject(std::span<const std::optional<std::string_view>> values, size_t culprit,
              Position position);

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
