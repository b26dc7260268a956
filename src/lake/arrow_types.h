#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <utility>

#include "catalog/data_type.h"

namespace tarn {

// The one Arrow type that carries a lake type: times in microseconds, instants in "UTC", every
// decimal as decimal128, JSON as utf8, and a UUID as its 16 bytes.
std::shared_ptr<arrow::DataType> ArrowType(const DataType& type);
std::shared_ptr<arrow::Schema> ArrowSchemaOf(std::span<const Column> columns);

// Turn Arrow's failures into an Error.
void Check(const arrow::Status& status);

template <typename Value>
Value Unwrap(arrow::Result<Value> result) {
  Check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace tarn
