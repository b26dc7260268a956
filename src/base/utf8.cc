#include "base/utf8.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace tarn {
namespace {

bool IsUtf8ByCharacter(std::string_view text) {
  constexpr std::array<uint32_t, 5> kSmallestCode = {0, 0, 0x80, 0x800, 0x10000};
  for (size_t i = 0; i < text.size();) {
    const auto lead = static_cast<uint8_t>(text[i++]);
    const int length = std::countl_one(lead);
    if (length == 0) continue;
    if (length == 1 || length > 4) return false;
    uint32_t code = lead & (0x7fU >> length);
    for (int n = 1; n < length; ++n, ++i) {
      if (i == text.size() || !IsContinuationByte(text[i])) return false;
      code = (code << 6) | (text[i] & 0x3f);
    }
    if (code < kSmallestCode[length] || code > 0x10ffff || code >> 11 == 0xd800 >> 11) return false;
  }
  return true;
}

#ifdef __x86_64__

// The method of Keiser and Lemire. Each way for a pair of bytes to be wrong has a bit, and is a
// condition on the first byte's two nibbles and the second's high one, so that three table lookups
// and two ANDs test them all.
struct PairFault {
  uint16_t first_high;  // Sets of nibbles.
  uint16_t first_low;
  uint16_t second_high;
};

constexpr uint16_t Nibbles(int first, int last) { return (2U << last) - (1U << first); }
constexpr uint16_t kAny = Nibbles(0x0, 0xf);
constexpr uint16_t kContinuation = Nibbles(0x8, 0xb);

constexpr auto kPairFaults = std::to_array<PairFault>({
    {Nibbles(0xc, 0xf), kAny, kAny ^ kContinuation},            // A character cut short.
    {Nibbles(0x0, 0x7), kAny, kContinuation},                   // A continuation after ASCII.
    {Nibbles(0xc, 0xc), Nibbles(0x0, 0x1), kContinuation},      // Overlong in two bytes.
    {Nibbles(0xe, 0xe), Nibbles(0x0, 0x0), Nibbles(0x8, 0x9)},  // Overlong in three.
    {Nibbles(0xe, 0xe), Nibbles(0xd, 0xd), Nibbles(0xa, 0xb)},  // A surrogate.
    {Nibbles(0xf, 0xf), Nibbles(0x4, 0xf), Nibbles(0x9, 0xb)},  // Too large.
    {Nibbles(0xf, 0xf), kAny ^ Nibbles(0x1, 0x4), Nibbles(0x8, 0x8)},  // Overlong or too large.
    {kContinuation, kAny, kContinuation},  // Right only, and needed, late in a long character.
});

constexpr std::array<uint8_t, 32> LookupTable(uint16_t PairFault::* nibbles) {
  std::array<uint8_t, 32> table{};
  for (size_t i = 0; i < table.size(); ++i) {
    for (size_t bit = 0; bit < kPairFaults.size(); ++bit) {
      table[i] |= ((kPairFaults[bit].*nibbles >> (i % 16)) & 1U) << bit;
    }
  }
  return table;
}

[[gnu::target("avx2")]] __m256i Load(const void* bytes) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(bytes));
}

template <uint16_t PairFault::* kNibbles, int kShift>
[[gnu::target("avx2")]] __m256i Lookup(__m256i bytes) {
  static constexpr std::array<uint8_t, 32> kTable = LookupTable(kNibbles);
  const __m256i nibbles = _mm256_srli_epi16(bytes, kShift) & _mm256_set1_epi8(0x0f);
  return _mm256_shuffle_epi8(Load(kTable.data()), nibbles);
}

// Not zero if one of the bytes of `block`, which follows `before`, is out of place.
[[gnu::target("avx2")]] inline __m256i Faults(__m256i before, __m256i block) {
  const __m256i straddle = _mm256_permute2x128_si256(before, block, 0x21);
  const __m256i back1 = _mm256_alignr_epi8(block, straddle, 15);
  const __m256i back2 = _mm256_alignr_epi8(block, straddle, 14);
  const __m256i back3 = _mm256_alignr_epi8(block, straddle, 13);
  const __m256i pairs = Lookup<&PairFault::first_high, 4>(back1) &
                        Lookup<&PairFault::first_low, 0>(back1) &
                        Lookup<&PairFault::second_high, 4>(block);
  // The top bit is set in the third and fourth bytes of a character.
  const __m256i late = _mm256_subs_epu8(back2, _mm256_set1_epi8(0xe0 - 0x80)) |
                       _mm256_subs_epu8(back3, _mm256_set1_epi8(0xf0 - 0x80));
  return pairs ^ (late & _mm256_set1_epi8(-0x80));
}

[[gnu::target("avx2")]] bool IsUtf8ByBlock(std::string_view text) {
  __m256i faults = _mm256_setzero_si256();
  __m256i before = faults;
  for (; text.size() >= sizeof before; text.remove_prefix(sizeof before)) {
    const __m256i block = Load(text.data());
    faults |= Faults(before, block);
    before = block;
  }
  // The zeros after the end expose a last character that is cut short.
  std::array<char, sizeof before> last{};
  text.copy(last.data(), text.size());
  faults |= Faults(before, Load(last.data()));
  return _mm256_testz_si256(faults, faults) != 0;
}

#endif

void AppendCode(uint32_t code, std::string& out) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  int rest = 1 + static_cast<int>(code >= 0x800) + static_cast<int>(code >= 0x10000);
  out += static_cast<char>((0xff80U >> rest) | (code >> (6 * rest)));
  while (rest-- > 0) out += static_cast<char>(0x80 | ((code >> (6 * rest)) & 0x3f));
}

}  // namespace

bool IsUtf8(std::string_view text) {
#ifdef __x86_64__
  if (text.size() >= 16 && __builtin_cpu_supports("avx2")) return IsUtf8ByBlock(text);
#endif
  return IsUtf8ByCharacter(text);
}

bool IsAscii(std::string_view text) {
  using Block = std::array<uint64_t, 4>;
  for (; text.size() >= sizeof(Block); text.remove_prefix(sizeof(Block))) {
    Block block;
    std::memcpy(block.data(), text.data(), sizeof block);
    if (((block[0] | block[1] | block[2] | block[3]) & 0x8080'8080'8080'8080) != 0) return false;
  }
  return std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; });
}

void Utf16ToUtf8(std::string_view utf16, std::endian order, std::string& out) {
  const size_t high = order == std::endian::big ? 0 : 1;
  const auto unit = [&](size_t at) -> uint32_t {
    return (static_cast<uint8_t>(utf16[at + high]) << 8) |
           static_cast<uint8_t>(utf16[at + 1 - high]);
  };
  out.clear();
  for (size_t at = 0; at + 1 < utf16.size(); at += 2) {
    uint32_t code = unit(at);
    if (code >> 10 == 0xd800 >> 10 && at + 3 < utf16.size() && unit(at + 2) >> 10 == 0xdc00 >> 10) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10) + (unit(at) & 0x3ff);
    }
    AppendCode(code, out);
  }
  if (utf16.size() % 2 != 0) out += {'\xff', utf16.back()};
}

std::string_view Utf8Prefix(std::string_view text, size_t size) {
  if (size >= text.size()) return text;
  while (size > 0 && IsContinuationByte(text[size])) --size;
  return text.substr(0, size);
}

}  // namespace tarn
