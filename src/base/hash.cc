#include "base/hash.h"

#include <fmt/format.h>
#include <sys/random.h>
#include <xxhash.h>

#include <cerrno>
#include <new>

#include "base/error.h"
#include "base/hash_avx2.h"

namespace tarn {
namespace {

Hash128 FromXxh(XXH128_hash_t hash) { return {.low = hash.low64, .high = hash.high64}; }

}  // namespace

std::string Hash128::ToHex() const { return fmt::format("{:016x}{:016x}", high, low); }

uint64_t Hash64(std::string_view bytes, uint64_t seed) {
#ifdef __x86_64__
  constexpr size_t kShortestInVectors = 241;
  if (bytes.size() >= kShortestInVectors && __builtin_cpu_supports("avx2")) {
    return Hash64WithAvx2(bytes.data(), bytes.size(), seed);
  }
#endif
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Hash128 WideHash(std::string_view bytes, uint64_t seed) {
  return FromXxh(XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed));
}

void Hasher::Deleter::operator()(XXH3_state_s* state) const noexcept { XXH3_freeState(state); }

Hasher::Hasher() : state_(XXH3_createState()) {
  if (!state_) throw std::bad_alloc();
  XXH3_128bits_reset(state_.get());
}

void Hasher::Add(std::string_view bytes) {
  XXH3_128bits_update(state_.get(), bytes.data(), bytes.size());
}

Hash128 Hasher::Result() const { return FromXxh(XXH3_128bits_digest(state_.get())); }

Hash128 Hasher::ResultWith(std::string_view bytes) const {
  Hasher copy;
  XXH3_copyState(copy.state_.get(), state_.get());
  copy.Add(bytes);
  return copy.Result();
}

std::string UniqueName() {
  Hash128 random;
  if (getrandom(&random, sizeof random, 0) != sizeof random) {
    throw SystemError("read", "getrandom", errno);
  }
  return random.ToHex();
}

std::string NewUuid() {
  const std::string hex = UniqueName();
  return fmt::format("{}-{}-4{}-a{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(13, 3),
                     hex.substr(17, 3), hex.substr(20));
}

}  // namespace tarn
