#pragma once

#include <arrow/type_fwd.h>

#include <optional>
#include <string>

#include "catalog/data_type.h"

namespace tarn::files {

// The type in which a lake holds such values, if there is one. Times finer than a microsecond do
// not fit it.
std::optional<DataType> LakeType(const arrow::DataType& type);

// The units of the durations in such values, which LakeType leaves as plain numbers. Often empty.
std::string UnitsOf(const arrow::DataType& type);

// Throws unless each value is one of `type`, which is what `values` claim to have.
void CheckValues(const arrow::Array& values, const DataType& type);

}  // namespace tarn::files
