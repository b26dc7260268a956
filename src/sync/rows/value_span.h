#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "catalog/table.h"

namespace tarn {

// The least and greatest value of one column in some rows, as far as statistics can be set
// against them.
class ValueSpan {
 public:
  static ValueSpan Of(const DataType& type, int64_t column_id, std::span<const DataFile> files);
  static ValueSpan Of(const DataType& type, const arrow::Array& values);
  // NULL, and all values from `least` on, which is spelled as a bound of ColumnStats.
  static ValueSpan From(const DataType& type, const std::string& least);

  bool has_null() const { return has_null_; }
  // False only if a file with these statistics shares no value with them. NULL is a value.
  bool MayMeet(const ColumnStats& stats) const;

 private:
  // Sorts as the value does.
  using Rank = std::pair<int64_t, std::string>;
  std::optional<Rank> RankOf(const std::optional<std::string>& bound) const;
  // A value without a rank leaves it unbounded.
  void Widen(const std::optional<Rank>& rank);

  DataType type_;
  bool has_null_ = false;
  bool bounded_ = true;
  std::optional<Rank> least_;
  std::optional<Rank> greatest_;
  bool endless_ = false;  // It has no greatest value.
};

}  // namespace tarn
