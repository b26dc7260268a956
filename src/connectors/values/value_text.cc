#include "connectors/values/value_text.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/utf8.h"
#include "connectors/values/numbers.h"

namespace tarn {

std::string Hex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return hex;
}

std::string DescribeValue(const Value& value) {
  constexpr size_t kLongest = 60;
  if (value.kind == Kind::kNull) return "NULL";
  if (value.IsNumber()) return NumberText(value);
  const bool is_text = value.kind == Kind::kText && IsUtf8(value.bytes());
  const std::string_view start =
      is_text ? Utf8Prefix(value.bytes(), kLongest) : value.bytes().substr(0, kLongest / 2);
  return (is_text ? QuoteText(start) : "x'" + Hex(start) + "'") +
         (start.size() < value.size ? "..." : "");
}

}  // namespace tarn
