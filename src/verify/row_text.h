#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>

namespace tarn {

// "id=7, name='x', note=NULL", with long values cut short.
std::string RowText(const arrow::RecordBatch& batch, int64_t row);

}  // namespace tarn
