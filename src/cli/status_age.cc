#include "cli/status_age.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/calendar.h"
#include "base/units.h"

namespace tarn {

using std::chrono::microseconds;

microseconds AgeOf(int64_t time) { return microseconds(std::max<int64_t>(Now() - time, 0)); }

std::string FormatAge(microseconds age) {
  using std::chrono::seconds;
  if (age >= seconds(10)) return FormatDuration(age);
  return fmt::format("{} s", std::chrono::duration_cast<seconds>(age).count());
}

std::optional<microseconds> MaxAge(const Invocation& invocation, const Block* block) {
  if (const auto stated = invocation.options.Value("max_age")) return ParseDuration(*stated);
  const auto every = block != nullptr ? block->options.Value("every") : std::nullopt;
  if (!every) return std::nullopt;
  try {
    // A sync that starts on time still takes a while.
    return 2 * ParseDuration(*every);
  } catch (const Error& error) {
    if (invocation.command == "serve") return std::nullopt;  // Its job tells of it.
    throw block->unusable.value_or(error);
  }
}

}  // namespace tarn
