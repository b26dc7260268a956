#include "connectors/url_values.h"

#include <fmt/format.h>

#include <cstdint>

#include "base/number_text.h"

namespace tarn {

Error BadSetting(std::string_view name, std::string_view value, std::string_view wanted) {
  return Error(ErrorKind::kUsage, fmt::format("'{}' is no value for {}", value, name))
      .WithHint(fmt::format("give {}", wanted));
}

int NumberSetting(std::string_view name, std::string_view value) {
  const uint16_t number = NumberFrom<uint16_t>(value).value_or(0);
  if (number == 0) throw BadSetting(name, value, "a number from 1 to 65535");
  return number;
}

}  // namespace tarn
