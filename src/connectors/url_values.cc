#include "connectors/url_values.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdint>

namespace tarn {

Error BadSetting(std::string_view name, std::string_view value, std::string_view wanted) {
  return Error(ErrorKind::kUsage, fmt::format("'{}' is no value for {}", value, name))
      .WithHint(fmt::format("give {}", wanted));
}

int NumberSetting(std::string_view name, std::string_view value) {
  uint16_t number = 0;
  const char* const end = value.data() + value.size();
  if (std::from_chars(value.data(), end, number).ptr != end || number == 0)
    throw BadSetting(name, value, "a number from 1 to 65535");
  return number;
}

}  // namespace tarn
