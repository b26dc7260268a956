#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/stash.h"

namespace tarn {

// A flag for each row of a row group or a batch. It takes almost no memory, so a job may keep one
// for each group of a table. Not thread-safe.
class RowFlags {
 public:
  explicit RowFlags(int64_t rows = 0) : rows_(rows) {}
  RowFlags(RowFlags&&) = default;
  RowFlags& operator=(RowFlags&&) = default;

  bool any() const { return bits_.has_value(); }
  void Raise(std::span<const uint32_t> rows);
  std::vector<bool> Load() const;

 private:
  int64_t rows_;
  std::optional<Stash> bits_;
};

}  // namespace tarn
