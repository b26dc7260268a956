#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

namespace tarn {

// A value of a --cursor column. A date or time is its integer in Arrow, only UBIGINT is unsigned,
// and text is ordered by its bytes.
using CursorValue = std::variant<int64_t, uint64_t, double, std::string>;

// The rows in which one column is NULL, or at least `least`.
struct CursorBound {
  size_t column = 0;  // Among the reader's: an integer, DOUBLE, date, timestamp or text.
  CursorValue least;  // Finite, and as a time between the years 1000 and 9999.
  std::string text;   // The same, as in "42", "2026-01-15" or "2026-01-15 12:30:00.5", in UTC.
};

}  // namespace tarn
