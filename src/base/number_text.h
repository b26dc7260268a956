#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace tarn {

// The number that all of `text` spells, in from_chars' grammar. Nullopt if there is anything else
// in it, or if the number is out of range.
template <typename Number>
std::optional<Number> NumberFrom(std::string_view text) {
  Number number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, fault] = std::from_chars(text.data(), end, number);
  return fault == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

// The same, but it may start with a plus.
template <typename Number>
std::optional<Number> SignedNumberFrom(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return NumberFrom<Number>(text);
}

}  // namespace tarn
