#include "cli/option_values.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/number_text.h"
#include "base/text.h"
#include "base/units.h"

namespace tarn {
namespace {

int ParseCount(std::string_view text, std::string_view what, int most) {
  const int count = NumberFrom<int>(text).value_or(0);
  if (count >= 1 && count <= most) return count;
  throw Error(ErrorKind::kUsage, fmt::format("'{}' is not {}", text, what))
      .WithHint(fmt::format("give a whole number from 1 to {}", most));
}

}  // namespace

int ParseThreads(std::string_view text) { return ParseCount(text, "a number of threads", 256); }
int ParseLimit(std::string_view text) { return ParseCount(text, "a limit", 10'000); }
int ParseParts(std::string_view text) { return ParseCount(text, "a number of parts", 100'000); }

uint64_t ParseNumber(std::string_view text) {
  if (const auto number = NumberFrom<uint64_t>(text); number && text.size() <= 18) return *number;
  throw Error(ErrorKind::kUsage, fmt::format("'{}' is not a number", text))
      .WithHint("give a whole number from 0, of up to 18 digits");
}

int ParseRetries(std::string_view text) {
  return text == "0" ? 0 : ParseCount(text, "a number of retries", 1000);
}

int64_t ParseMemory(std::string_view text) {
  constexpr int64_t kLeastMemory = 128'000'000;
  const int64_t bytes = ParseSize(text);
  if (bytes >= kLeastMemory) return bytes;
  throw Error(ErrorKind::kUsage, fmt::format("'{}' is too little memory", text))
      .WithHint("give at least 128MB");
}

Constants ParseConstants(std::span<const std::string> pairs) {
  Constants constants;
  for (const std::string& pair : pairs) {
    const size_t equals = pair.find('=');
    const std::string name(Trim(std::string_view(pair).substr(0, equals)));
    if (equals == std::string::npos || name.empty()) {
      throw Error(ErrorKind::kUsage, fmt::format("'{}' is not NAME=VALUE", pair))
          .WithHint("give a column's name and its value, such as region=US");
    }
    if (!constants.emplace(name, pair.substr(equals + 1)).second) {
      throw Error(ErrorKind::kUsage, fmt::format("'{}' is given two values", name))
          .WithHint("a shard has one value of each constant: name one shard at a time");
    }
  }
  return constants;
}

}  // namespace tarn
