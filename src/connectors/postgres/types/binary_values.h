#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "connectors/postgres/types/binary_form.h"

// Writes values as the server's receive functions read them. Each returns the end of what it wrote.
namespace tarn::postgres {

template <typename Integer>
char* Put(Integer number, char* out) {
  auto bits = static_cast<std::make_unsigned_t<Integer>>(number);
  if constexpr (sizeof bits == 2) bits = __builtin_bswap16(bits);
  if constexpr (sizeof bits == 4) bits = __builtin_bswap32(bits);
  if constexpr (sizeof bits == 8) bits = __builtin_bswap64(bits);
  std::memcpy(out, &bits, sizeof bits);
  return out + sizeof bits;
}

// Days or microseconds since 1970, with DuckDB's infinities, as the server counts them.
template <typename Integer>
Integer Since2000(Integer since_1970) {
  using Limits = std::numeric_limits<Integer>;
  if (since_1970 == Limits::max()) return Limits::max();
  if (since_1970 == -Limits::max()) return Limits::min();
  return since_1970 - static_cast<Integer>(sizeof(Integer) == 4 ? kDaysTo2000 : kMicrosTo2000);
}

inline constexpr size_t kLongestNumeric = 32;
// `units` times 10 to the power -`scale`.
char* PutNumeric(Int128 units, int scale, char* out);

inline char* PutInterval(const Duration& length, char* out) {
  return Put(length.months, Put(length.days, Put(length.micros, out)));
}

// What goes before the elements of an array of one dimension. Each follows with its length.
inline constexpr size_t kListHeaderBytes = 20;
inline char* PutListHeader(Oid element, int32_t length, char* out) {
  // The server ignores the flag for NULLs, and makes an empty array of a length of 0.
  for (const uint32_t field : {1U, 0U, element, static_cast<uint32_t>(length), 1U}) {
    out = Put(field, out);
  }
  return out;
}

}  // namespace tarn::postgres
