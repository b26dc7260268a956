#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/values/row_block.h"

// Exact conversions among numbers and their spellings. Each gives nullopt rather than round.
// A fraction counts as the shortest decimal that reads back as it, which is what its writer meant.
namespace tarn {

using Int128 = __int128;

// REQUIRES: number.IsNumber(). A real always looks like one: "1.0", "1e+30", "Inf".
std::string NumberText(const Value& number);

// A number, or text that spells one, times 10 to the power `scale`, if that is whole and has at
// most `precision` digits. REQUIRES: scale <= precision <= 38.
std::optional<Int128> ToScaledInteger(const Value& value, int precision, int scale);

std::optional<double> ToDouble(const Value& value);
std::optional<float> ToFloat(const Value& value);

}  // namespace tarn
