#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// Parquet's integer encodings. Each writes at `out` and returns the end of what it wrote. It needs
// room for EncodedBound bytes, as it stores whole words and pads its last block.
namespace tarn {

constexpr size_t EncodedBound(size_t values, size_t width) {
  return (values * width) + (values / 4) + 1024;
}

// DELTA_BINARY_PACKED.
uint8_t* EncodeDeltas(std::span<const int32_t> values, uint8_t* out);
uint8_t* EncodeDeltas(std::span<const int64_t> values, uint8_t* out);

// RLE_DICTIONARY's indexes into a dictionary of `entries` values.
uint8_t* EncodeIndexes(std::span<const uint32_t> indexes, size_t entries, uint8_t* out);

// The definition levels of a flat column, with their length. `validity` is an Arrow bitmap that
// starts at bit 0, or null if every value is present.
uint8_t* EncodeLevels(const uint8_t* validity, size_t rows, uint8_t* out);

}  // namespace tarn
