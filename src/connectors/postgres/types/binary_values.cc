#include "connectors/postgres/types/binary_values.h"

#include <array>

namespace tarn::postgres {
namespace {

constexpr uint64_t kBase = 10'000;  // A numeric's digits are groups of four.
constexpr uint16_t kNegative = 0x4000;

// Constant divisors become multiplications.
template <uint64_t kDivisor, typename Unsigned>
uint16_t TakeLowDigits(Unsigned& number) {
  const auto digits = static_cast<uint16_t>(number % kDivisor);
  number /= kDivisor;
  return static_cast<uint16_t>(digits * (kBase / kDivisor));
}

template <typename Unsigned>
char* PutMagnitude(Unsigned number, int scale, bool negative, char* out) {
  std::array<uint16_t, 12> groups;  // The lowest first.
  int count = 0;
  // The point lies between two groups, so the last one may need zeros.
  if (scale % 4 == 1) groups[count++] = TakeLowDigits<10>(number);
  if (scale % 4 == 2) groups[count++] = TakeLowDigits<100>(number);
  if (scale % 4 == 3) groups[count++] = TakeLowDigits<1000>(number);
  while (number != 0) groups[count++] = TakeLowDigits<kBase>(number);
  int lowest = 0;
  while (lowest < count && groups[lowest] == 0) ++lowest;

  out = Put(static_cast<int16_t>(count - lowest), out);
  out = Put(static_cast<int16_t>(lowest == count ? 0 : count - 1 - ((scale + 3) / 4)), out);
  out = Put<uint16_t>(negative ? kNegative : 0, out);
  out = Put(static_cast<int16_t>(scale), out);
  while (count > lowest) out = Put(groups[--count], out);
  return out;
}

}  // namespace

char* PutNumeric(Int128 units, int scale, char* out) {
  const auto bits = static_cast<__uint128_t>(units);
  const __uint128_t magnitude = units < 0 ? -bits : bits;
  if (magnitude > UINT64_MAX) return PutMagnitude(magnitude, scale, units < 0, out);
  return PutMagnitude(static_cast<uint64_t>(magnitude), scale, units < 0, out);
}

}  // namespace tarn::postgres
