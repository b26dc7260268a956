#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>

#include "catalog/data_type.h"

namespace tarn {

// The same values in the type of `column`. Throws kData, naming a value, if one would not come
// back unchanged. A struct may gain fields, which are NULL.
std::shared_ptr<arrow::Array> ConvertExactly(const std::shared_ptr<arrow::Array>& values,
                                             const Column& column);

// For messages.
std::string DescribeValue(const arrow::Array& values, int64_t row);

}  // namespace tarn
