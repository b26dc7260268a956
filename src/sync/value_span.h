#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "catalog/table.h"

namespace tarn {

// The least and greatest value of one column in some files, from their statistics.
class ValueSpan {
 public:
  static ValueSpan Of(const DataType& type, int64_t column_id, std::span<const DataFile> files);

  bool has_null() const { return has_null_; }
  // False only if a file with these statistics shares no value with them. NULL is a value.
  bool MayMeet(const ColumnStats& stats) const;

 private:
  // Sorts as the value does.
  using Rank = std::pair<int64_t, std::string>;
  std::optional<Rank> RankOf(const std::optional<std::string>& bound) const;

  DataType type_;
  bool has_null_ = false;
  bool bounded_ = true;
  std::optional<Rank> least_;
  std::optional<Rank> greatest_;
};

}  // namespace tarn
