#pragma once

#include "catalog/data_type.h"

namespace tarn {

// The narrowest type that may hold the values of both, and failing that text. Whether it does
// shows when they are read. Structs unite their fields by name, those of `a` first.
DataType UnitedType(const DataType& a, const DataType& b);

}  // namespace tarn
