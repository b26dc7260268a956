#include "lake/parquet/encodings.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "lake/pack.h"

namespace tarn {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kMiniblock = 32;
constexpr size_t kBlock = 128;

uint8_t* PutVarint(uint64_t number, uint8_t* out) {
  for (; number >= 0x80; number >>= 7) *out++ = static_cast<uint8_t>(number | 0x80);
  *out++ = static_cast<uint8_t>(number);
  return out;
}

// With the width known, the compiler turns this into shifts without a branch.
template <typename Word, size_t kWidth>
void PackMiniblock(const Word* values, uint8_t* out) {
  uint64_t word = 0;
#pragma GCC unroll 32
  for (size_t i = 0; i < kMiniblock; ++i) {
    const size_t shift = i * kWidth % 64;
    word |= uint64_t{values[i]} << shift;
    if (shift + kWidth >= 64) {
      std::memcpy(out + (i * kWidth / 64 * 8), &word, 8);
      word = shift == 0 ? 0 : uint64_t{values[i]} >> ((64 - shift) % 64);
    }
  }
  std::memcpy(out + (kMiniblock * kWidth / 64 * 8), &word, 8);
}

// Packs 32 values of `width` bits each, lowest bit first.
template <typename Word>
uint8_t* Pack(const Word* values, size_t width, uint8_t* out) {
  static constexpr auto kPackers = []<size_t... kWidths>(std::index_sequence<kWidths...>) {
    return std::array{&PackMiniblock<Word, kWidths>...};
  }(std::make_index_sequence<(sizeof(Word) * 8) + 1>());
  kPackers[width](values, out);
  return out + (width * kMiniblock / 8);
}

template <typename Number>
uint8_t* EncodeDeltasOf(std::span<const Number> values, uint8_t* out) {
  // Differences wrap around in the type's own width, as readers expect.
  using Word = std::make_unsigned_t<Number>;
  out = PutVarint(kBlock, out);
  out = PutVarint(kBlock / kMiniblock, out);
  out = PutVarint(values.size(), out);
  out = PutVarint(ZigZag(values.empty() ? 0 : values[0]), out);

  std::array<Word, kBlock> deltas;
  for (size_t first = 1; first < values.size(); first += kBlock) {
    const size_t count = std::min(kBlock, values.size() - first);
    Number least = std::numeric_limits<Number>::max();
    for (size_t i = 0; i < count; ++i) {
      deltas[i] = static_cast<Word>(values[first + i]) - static_cast<Word>(values[first + i - 1]);
      least = std::min(least, static_cast<Number>(deltas[i]));
    }
    std::fill(deltas.begin() + count, deltas.end(), static_cast<Word>(least));
    out = PutVarint(ZigZag(least), out);
    uint8_t* widths = std::exchange(out, out + (kBlock / kMiniblock));
    for (size_t start = 0; start < kBlock; start += kMiniblock) {
      Word bits = 0;
      for (size_t i = start; i < start + kMiniblock; ++i) {
        bits |= deltas[i] -= static_cast<Word>(least);
      }
      *widths = static_cast<uint8_t>(std::bit_width(bits));
      out = Pack(&deltas[start], *widths++, out);
    }
  }
  return out;
}

}  // namespace

uint8_t* EncodeDeltas(std::span<const int32_t> values, uint8_t* out) {
  return EncodeDeltasOf(values, out);
}

uint8_t* EncodeDeltas(std::span<const int64_t> values, uint8_t* out) {
  return EncodeDeltasOf(values, out);
}

uint8_t* EncodeIndexes(std::span<const uint32_t> indexes, size_t entries, uint8_t* out) {
  const auto width = static_cast<size_t>(std::bit_width(std::max<size_t>(entries, 2) - 1));
  *out++ = static_cast<uint8_t>(width);
  // One bit-packed run, in groups of eight. Compression takes care of repeats.
  const size_t groups = (indexes.size() + 7) / 8;
  out = PutVarint((groups << 1) | 1, out);
  uint8_t* const end = out + (groups * width);
  for (; indexes.size() >= kMiniblock; indexes = indexes.subspan(kMiniblock)) {
    out = Pack(indexes.data(), width, out);
  }
  std::array<uint32_t, kMiniblock> rest = {};
  std::ranges::copy(indexes, rest.begin());
  Pack(rest.data(), width, out);
  return end;
}

uint8_t* EncodeLevels(const uint8_t* validity, size_t rows, uint8_t* out) {
  uint8_t* const start = out + 4;
  uint8_t* end = nullptr;
  if (validity == nullptr) {
    end = PutVarint(rows << 1, start);
    *end++ = 1;
  } else {
    // Arrow's bitmap is already a bit-packed run. Its spare bits may hold anything.
    const size_t bytes = (rows + 7) / 8;
    end = std::copy_n(validity, bytes, PutVarint((bytes << 1) | 1, start));
    end[-1] &= static_cast<uint8_t>(0xff >> ((bytes * 8) - rows));
  }
  const auto length = static_cast<uint32_t>(end - start);
  std::memcpy(out, &length, 4);
  return end;
}

}  // namespace tarn
