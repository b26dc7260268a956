#pragma once

#include <arrow/type_fwd.h>

#include <cstddef>
#include <span>
#include <vector>

#include "base/hash.h"

namespace tarn {

// One hash per row, of the given columns in that order, or of all. Rows of the same types hash
// alike only if their values are the same to the bit; NULL is a value. Never stored.
std::vector<Hash128> HashRows(const arrow::RecordBatch& batch, std::span<const size_t> columns);
std::vector<Hash128> HashRows(const arrow::RecordBatch& batch);

struct LowBits {
  size_t operator()(const Hash128& hash) const { return hash.low; }
};

}  // namespace tarn
