#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "base/hash.h"

namespace tarn {

// Text with its first eight bytes at hand, which settle most comparisons.
struct PrefixedText {
  // REQUIRES: eight bytes can be read at `start`, however short the text is.
  PrefixedText(const char* start, size_t size) : text(start, size) {
    std::memcpy(&prefix, start, 8);
    prefix = __builtin_bswap64(prefix) & (size >= 8 ? ~uint64_t{0} : ~(~uint64_t{0} >> (size * 8)));
  }

  // Slower, but reads nothing past the text.
  explicit PrefixedText(std::string_view whole) : text(whole) {
    for (size_t i = 0; i < 8; ++i)
      prefix = (prefix << 8) | (i < whole.size() ? static_cast<uint8_t>(whole[i]) : 0);
  }

  bool operator==(const PrefixedText& other) const {
    return prefix == other.prefix && text.size() == other.text.size() &&
           (text.size() <= 8 || text == other.text);
  }
  bool operator<(const PrefixedText& other) const {
    if (prefix != other.prefix) return prefix < other.prefix;
    return text < other.text;
  }

  uint64_t prefix = 0;  // Big-endian, padded with zeros.
  std::string_view text;
};

inline uint64_t DictionaryHash(uint64_t word) { return (word ^ (word >> 32)) * 0x9e3779b97f4a7c15; }
inline uint64_t DictionaryHash(const Hash128& hash) { return hash.low; }
inline uint64_t DictionaryHash(const PrefixedText& value) {
  return value.text.size() <= 8 ? DictionaryHash(value.prefix) : Hash64(value.text);
}

// The most that a Dictionary of hashes takes for each.
inline constexpr int64_t kDictionaryEntryBytes = 96;

// Numbers distinct values from 0, in the order that they first come.
template <typename Value>
class Dictionary {
 public:
  uint32_t Add(const Value& value) {
    uint32_t& slot = slots_[IndexOf(value)];
    if (slot != 0) return slot - 1;
    values_.push_back(value);
    slot = static_cast<uint32_t>(values_.size());
    if (values_.size() * 4 > slots_.size()) Grow();
    return static_cast<uint32_t>(values_.size() - 1);
  }

  std::optional<uint32_t> Find(const Value& value) const {
    const uint32_t slot = slots_[IndexOf(value)];
    return slot == 0 ? std::nullopt : std::optional(slot - 1);
  }

  const std::vector<Value>& values() const { return values_; }

 private:
  size_t IndexOf(const Value& value) const {
    size_t index = DictionaryHash(value) >> shift_;
    while (slots_[index] != 0 && !(values_[slots_[index] - 1] == value)) {
      index = (index + 1) & (slots_.size() - 1);
    }
    return index;
  }

  void Grow() {
    shift_ -= 2;
    slots_.assign(slots_.size() * 4, 0);
    for (uint32_t number = 0; const Value& value : values_) slots_[IndexOf(value)] = ++number;
  }

  int shift_ = 54;
  std::vector<uint32_t> slots_ = std::vector<uint32_t>(size_t{1} << (64 - shift_));
  std::vector<Value> values_;
};

}  // namespace tarn
