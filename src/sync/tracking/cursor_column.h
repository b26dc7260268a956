#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/data_type.h"
#include "connectors/cursor.h"

namespace tarn {

// The order of a --cursor column's values. NaN counts as NULL. Any thread may use it.
class CursorColumn {
 public:
  // Throws kUsage unless the type has an order that tarn and every source agree on, and
  // `lookback` is empty or a distance between its values.
  CursorColumn(Column column, const std::string& lookback);

  // The rows that are NULL or at least `least`.
  std::vector<uint32_t> RowsFrom(const arrow::Array& values, const CursorValue& least) const;
  // Passes over infinity, and takes a time in the future as now: one such row would otherwise hide
  // every later change.
  std::optional<CursorValue> Greatest(const arrow::Array& values) const;

  // Where reading starts if `last` was the greatest value. Nullopt for the very beginning.
  std::optional<CursorValue> Start(const CursorValue& last) const;
  // For CursorBound::text.
  std::string Spell(const CursorValue& value) const;

  // For a checkpoint.
  static std::string Store(const CursorValue& value);
  std::optional<CursorValue> Load(const std::string& text) const;

 private:
  Column column_;
  int64_t lookback_ = 0;  // In the column's own unit.
};

}  // namespace tarn
