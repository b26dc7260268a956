#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "catalog/data_type.h"
#include "sql/scalar_text.h"

// Booleans, integers, decimals, dates and times are all whole numbers of some unit, so one piece of
// arithmetic converts among them.
namespace tarn {

struct Scaled {
  enum class Family : uint8_t { kNumber, kMoment, kTimeOfDay };

  Family family = Family::kNumber;
  int width = 0;        // In bytes.
  Int128 per_unit = 1;  // How many of them make 1, or a day.
  Int128 least = 0;
  Int128 most = 0;  // Of a moment, this and its negative are the infinities.

  // Each gives nullopt for another kind of type.
  static std::optional<Scaled> Of(const DataType& type);
  // For values that DuckDB exports in Arrow's `format`, whose nearest type is `type`.
  static std::optional<Scaled> OfExport(std::string_view format, const DataType& type);
};

class Rescaler {
 public:
  // REQUIRES: they are of one family.
  Rescaler(const Scaled& from, const Scaled& to);

  // The value at `index` in the other unit; nullopt unless it is whole there, and in range.
  std::optional<Int128> Read(const void* values, int64_t index) const;

 private:
  Scaled from_;
  Scaled to_;
  Int128 factor_;
  Int128 divisor_;
};

}  // namespace tarn
