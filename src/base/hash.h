#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct XXH3_state_s;

namespace tarn {

// XXH3 throughout. Lakes store these values, so they must never change.
struct Hash128 {
  uint64_t low = 0;
  uint64_t high = 0;

  auto operator<=>(const Hash128&) const = default;
  std::string ToHex() const;
};

uint64_t Hash64(std::string_view bytes, uint64_t seed = 0);
Hash128 WideHash(std::string_view bytes, uint64_t seed = 0);

// WideHash of bytes that arrive in pieces.
class Hasher {
 public:
  Hasher();

  void Add(std::string_view bytes);
  Hash128 Result() const;
  // What Result would be after adding `bytes`.
  Hash128 ResultWith(std::string_view bytes) const;

 private:
  struct Deleter {
    void operator()(XXH3_state_s* state) const noexcept;
  };
  std::unique_ptr<XXH3_state_s, Deleter> state_;
};

// 32 hexadecimal digits that no other call returns, and a version 4 UUID.
std::string UniqueName();
std::string NewUuid();

}  // namespace tarn
