#include "connectors/values/row_block.h"

#include <algorithm>
#include <utility>

namespace tarn {
namespace {

constexpr size_t kChunkSize = 256 << 10;
constexpr size_t kValuesPerBlock = 2048;
constexpr size_t kFewestRowsPerBlock = 64;

}  // namespace

char* Arena::Allocate(size_t size) {
  if (chunks_.empty() || size > free_.size()) {
    const size_t chunk_size = std::max(size, kChunkSize);
    chunks_.push_back(std::make_unique_for_overwrite<char[]>(chunk_size + kPadding));
    free_ = {chunks_.back().get(), chunk_size};
    if (chunks_.size() == 1) first_ = free_;
  }
  allocated_ += size;
  return std::exchange(free_, free_.subspan(size)).data();
}

std::string_view Arena::Keep(std::string_view bytes) {
  char* const copy = Allocate(bytes.size());
  return {copy, bytes.copy(copy, bytes.size())};
}

void Arena::Clear() {
  if (chunks_.size() > 1) chunks_.resize(1);
  free_ = first_;
  allocated_ = 0;
}

RowBlock::RowBlock(size_t slots, std::vector<size_t> column_slots)
    : column_slots_(std::move(column_slots)),
      id_slot_(slots),
      // An odd stride spreads a column over all sets of the cache.
      stride_((slots + 1) | 1),
      positions_(std::max(kValuesPerBlock / stride_, kFewestRowsPerBlock)),
      values_(positions_.size() * stride_) {}

void RowBlock::RemoveRows(std::span<const size_t> rows) {
  size_t kept = 0;
  for (size_t row = 0; row < rows_; ++row) {
    if (std::ranges::binary_search(rows, row)) continue;
    if (kept != row) std::copy_n(Slots(row), stride_, Slots(kept));
    positions_[kept++] = positions_[row];
  }
  rows_ = kept;
}

void RowBlock::Clear() {
  rows_ = 0;
  arena_.Clear();
}

}  // namespace tarn
