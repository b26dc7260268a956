#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>

#include "catalog/data_type.h"
#include "sync/table_options.h"

namespace tarn {

// Throws kUsage if `column` cannot hold a time with that part.
DataType TypeOfPart(DatePart part, const Column& column);

// The part of each time, in UTC. Text is read as a time, in `timezone` if it states none, and
// throws kData if it is not one.
std::shared_ptr<arrow::Array> TakePart(DatePart part, const Column& column,
                                       const arrow::Array& values, const std::string& timezone);

}  // namespace tarn
