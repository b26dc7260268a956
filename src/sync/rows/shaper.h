#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "lake/rows.h"
#include "sync/table_options.h"

namespace tarn {

// The layout of a table with these columns, then the constants, then the date parts that it is
// partitioned by. Throws kUsage or kData if the options do not fit the columns.
TableLayout BuildLayout(std::vector<Column> columns, std::span<const std::string> constants,
                        const TableOptions& options);

// Which partition key --retain goes by, if one can serve.
std::optional<size_t> RetainedKey(const TableLayout& layout);

// False for a file of a date before `first_day`.
bool IsRetained(const TableLayout& layout, const DataFile& file, std::optional<int64_t> first_day);

// The column that --key names. Throws kUsage if there is none.
const Column& KeyColumn(const TableLayout& layout, const std::string& name);

// Turns one shard's rows into the table's: matches columns by name, adds constants and date
// parts, and leaves out dates before `first_day`. Any thread may use it.
class Shaper {
 public:
  // `layout` must outlive it.
  Shaper(std::span<const Column> input, const TableLayout& layout, const TableOptions& options,
         const Constants& constants, std::optional<int64_t> first_day);

  // Throws kData if a value does not fit the table's type.
  Rows Shape(Rows rows) const;

 private:
  // Without any of these, a column is NULL.
  struct Origin {
    std::optional<int> input;
    std::optional<std::string> constant;
    DatePart part = DatePart::kNone;
    size_t part_of = 0;  // An earlier column of the layout.
  };

  Rows Retain(Rows rows) const;

  const TableLayout& layout_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Origin> origins_;
  std::string timezone_;
  std::optional<int64_t> first_day_;
};

}  // namespace tarn
