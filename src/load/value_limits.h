#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/target.h"

namespace tarn {

// A value that a target would not hold unchanged.
struct Misfit {
  int64_t index = 0;  // In its array.
  std::string fault;  // As RefusedValue takes it.
};

// The first of `values`, which are of `type`, that is outside the limits of `form`.
// REQUIRES: `type` is not nested.
std::optional<Misfit> FindMisfit(const arrow::ArrayData& values, const DataType& type,
                                 const ValueForm& form);

int64_t LengthOf(std::string_view text, LengthUnit unit);
std::string DescribeLength(int64_t length, LengthUnit unit);  // "63 bytes"

}  // namespace tarn
