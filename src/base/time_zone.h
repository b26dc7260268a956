#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tarn {

// Reads "Z", "+05", "+0530" or "+05:30" as microseconds ahead of UTC.
std::optional<int64_t> ParseUtcOffset(std::string_view text);

// A zone in which to read times that state none. Times are microseconds since 1970.
// Not thread-safe, as it remembers its last answer; copies are cheap.
class TimeZone {
 public:
  TimeZone() = default;  // UTC.
  // An IANA name in any case, or an offset such as "+05:30". Throws kUsage.
  explicit TimeZone(const std::string& name);

  enum class Clock : uint8_t { kPlain, kRepeated, kSkipped };
  struct Instant {
    int64_t micros;
    Clock clock;
  };

  // A time that the clocks repeated or skipped takes the offset from before they changed.
  Instant FromLocal(int64_t local) {
    if (local < plain_from_ || local >= plain_until_) return LookUp(local);
    return {.micros = local - offset_, .clock = Clock::kPlain};
  }
  int64_t ToLocal(int64_t instant) const;

 private:
  Instant LookUp(int64_t local);

  const std::chrono::time_zone* rules_ = nullptr;  // Null for a fixed offset.
  // The local times that are known to have `offset_`.
  int64_t plain_from_ = INT64_MIN;
  int64_t plain_until_ = INT64_MAX;
  int64_t offset_ = 0;
};

}  // namespace tarn
