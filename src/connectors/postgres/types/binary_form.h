#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/calendar.h"
#include "connectors/postgres/types/columns.h"

// Values as the server's send functions write them. Whatever takes bytes throws kSource if there
// are too few.
namespace tarn::postgres {

// The server counts time from the year 2000.
inline constexpr int32_t kDaysTo2000 = 10'957;
inline constexpr int64_t kMicrosTo2000 = kDaysTo2000 * kMicrosPerDay;

[[noreturn]] void ThrowGarbled();

inline std::string_view TakeBytes(std::string_view& bytes, size_t size) {
  if (size > bytes.size()) ThrowGarbled();
  const std::string_view taken(bytes.data(), size);
  bytes.remove_prefix(size);
  return taken;
}

template <typename Integer>
Integer Take(std::string_view& bytes) {
  static_assert(std::endian::native == std::endian::little);
  std::make_unsigned_t<Integer> bits = 0;
  std::memcpy(&bits, TakeBytes(bytes, sizeof bits).data(), sizeof bits);
  if constexpr (sizeof bits == 2) bits = __builtin_bswap16(bits);
  if constexpr (sizeof bits == 4) bits = __builtin_bswap32(bits);
  if constexpr (sizeof bits == 8) bits = __builtin_bswap64(bits);
  return static_cast<Integer>(bits);
}

// A field of a row or an element of an array: its length and its bytes, or NULL.
inline std::optional<std::string_view> TakeValue(std::string_view& bytes) {
  const auto size = Take<int32_t>(bytes);
  return size < 0 ? std::nullopt : std::optional(TakeBytes(bytes, size));
}

struct Duration {
  int32_t months = 0;
  int32_t days = 0;
  int64_t micros = 0;
};
// Nullopt for an infinite one.
std::optional<Duration> TakeInterval(std::string_view bytes);

// A numeric times 10 to the power of the type's scale. Nullopt unless the type holds it exactly.
std::optional<Int128> ScaleNumeric(std::string_view bytes, const DataType& type);

// Leaves the elements in `bytes`, and returns their number. Nullopt unless the array has one
// dimension that starts at 1, or none.
std::optional<int32_t> TakeListHeader(std::string_view& bytes);

// A value, or an array of them, about as the server would write it. For messages and bad rows.
std::string BinaryAsText(Wire wire, bool is_array, std::string_view bytes);

}  // namespace tarn::postgres
