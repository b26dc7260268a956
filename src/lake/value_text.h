#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "catalog/data_type.h"

// Values as the catalog and partition folders spell them, which is as DuckDB does.
namespace tarn {

// `number` is the value's integer in Arrow and Parquet: a count of days for a date, and so on.
std::string IntegerText(const DataType& type, int64_t number);

bool CanPartitionBy(const DataType& type);

// REQUIRES: CanPartitionBy(type).
std::optional<std::string> ValueText(const DataType& type, const arrow::Array& array, int64_t row);

// An array that holds one value `length` times. Throws kData if `text` is not of the type.
std::shared_ptr<arrow::Array> RepeatValue(const DataType& type,
                                          const std::optional<std::string>& text, int64_t length);

}  // namespace tarn
