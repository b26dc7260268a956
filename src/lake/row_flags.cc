#include "lake/row_flags.h"

#include <string>
#include <utility>

namespace tarn {

void RowFlags::Raise(std::span<const uint32_t> rows) {
  if (rows.empty()) return;
  std::string bits = bits_ ? bits_->Read() : std::string((rows_ + 7) / 8, '\0');
  for (const uint32_t row : rows) bits.at(row / 8) |= static_cast<char>(1 << (row % 8));
  if (bits_) return bits_->Rewrite(std::move(bits));
  bits_.emplace(std::move(bits));
}

std::vector<bool> RowFlags::Load() const {
  std::vector<bool> flags(rows_);
  if (!bits_) return flags;
  const std::string bits = bits_->Read();
  for (size_t row = 0; row < flags.size(); ++row)
    flags[row] = ((static_cast<uint8_t>(bits[row / 8]) >> (row % 8)) & 1) != 0;
  return flags;
}

}  // namespace tarn
