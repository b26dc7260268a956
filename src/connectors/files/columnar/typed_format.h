#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "connectors/files/format.h"
#include "connectors/values/converter.h"

namespace tarn::files {

// A format whose files declare their types and are read as Arrow batches.
class TypedFormat : public Format {
 public:
  explicit TypedFormat(const ReadRequest& request);

  bool has_types() const override { return true; }
  void Start(std::span<const SourceColumn> headings) override;
  bool Decide(bool complete) override;
  const std::vector<SourceColumn>& columns() const override { return columns_; }
  void ForgetCounts() override { counts_.assign(columns_.size(), {}); }
  std::vector<std::string> Notes() const override;

  bool Picks(const std::string& column) const;
  // Only picked columns get types. Throws kSource for one that a lake cannot hold.
  std::vector<SourceColumn> HeadingOf(const arrow::Schema& schema, const InputFile& file) const;

  // Gives a file's rows, of which `first_row` came before, the table's columns. Any thread may
  // call.
  virtual SourceBatch Conform(const arrow::RecordBatch& batch, const InputFile& file,
                              int64_t first_row);

 private:
  struct Misfit {
    size_t column = 0;
    Refusal refusal;
  };
  using Misfits = std::map<int64_t, Misfit>;  // By row.

  DataType TypeFor(const DataType& found, const SourceColumn* known) const;
  std::shared_ptr<arrow::Array> ConvertAtOnce(const std::shared_ptr<arrow::Array>& values,
                                              size_t column) const;
  std::shared_ptr<arrow::Array> ConvertEach(const arrow::Array& values, size_t column,
                                            Misfits& misfits);

  const ReadRequest& request_;
  TimeZone zone_;
  std::vector<SourceColumn> columns_;
  std::vector<ValueTarget> targets_;  // `chosen` by --type.
  bool complete_ = false;
  std::mutex mutex_;
  std::vector<OutcomeCounts> counts_;
};

}  // namespace tarn::files
