#include "cli/status_age.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/calendar.h"
#include "base/units.h"
#include "cli/serve_notes.h"

namespace tarn {

using std::chrono::microseconds;

microseconds AgeOf(int64_t time) { return microseconds(std::max<int64_t>(Now() - time, 0)); }

std::string FormatAge(microseconds age) {
  using std::chrono::seconds;
  if (age >= seconds(10)) return FormatDuration(age);
  return fmt::format("{} s", std::chrono::duration_cast<seconds>(age).count());
}

std::optional<std::string> ServedEvery(const Invocation& invocation) {
  return invocation.command == "serve" ? invocation.options.Value("every")
                                       : NotedEvery(invocation.lake);
}

std::optional<microseconds> MaxAge(const Invocation& invocation, const Block* block,
                                   const std::optional<std::string>& served_every) {
  if (const auto stated = invocation.options.Value("max_age")) return ParseDuration(*stated);
  const bool is_own = block != nullptr && block->options.Has("every");
  // The text of a block that is unusable may lack a variable's value.
  try {
    const auto every = is_own ? block->options.Value("every") : served_every;
    // A sync that starts on time still takes a while.
    return every ? std::optional(2 * ParseDuration(*every)) : std::nullopt;
  } catch (const Error& error) {
    if (!is_own || invocation.command == "serve") return std::nullopt;  // Its job tells of it.
    throw block->unusable.value_or(error);
  }
}

}  // namespace tarn
