#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "catalog/table.h"
#include "sql/session.h"

namespace tarn {

// The numbers from `first` up to `end`, which is left out.
struct Span {
  int64_t first = 0;
  int64_t end = 0;

  auto operator<=>(const Span& other) const = default;
};

// Row ids, as sorted spans that do not touch.
using IdSet = std::vector<Span>;
IdSet IdsOf(std::span<const DataFile> files);

// A partition's values of `columns`, which are among the layout's keys.
PartitionValues ValuesOf(const TableLayout& layout, const PartitionValues& partition,
                         std::span<const size_t> columns);

// Some rows of some files.
class RowSelection {
 public:
  RowSelection() = default;
  // The rows of `files` whose ids are in `ids`, or with `inside` false those whose ids are not.
  RowSelection(std::span<const DataFile> files, const IdSet& ids, bool inside);

  int64_t rows() const { return rows_; }
  // Their share of their files' size.
  int64_t bytes() const { return bytes_; }
  // The partition of each file that has one of them.
  std::vector<PartitionValues> Partitions() const;
  // A SELECT of them, as ScanSql gives. It names no other file.
  std::string Sql(SqlSession& session, const std::string& folder, const TableLayout& layout,
                  bool with_row_identity = false) const;

 private:
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
  std::vector<DataFile> whole_;
  std::vector<DataFile> partial_;
  std::vector<Span> spans_;  // Of (index into partial_ << 32) + row.
};

}  // namespace tarn
