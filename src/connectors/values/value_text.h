#pragma once

#include <string>
#include <string_view>

#include "connectors/values/row_block.h"

// Values as messages name them.
namespace tarn {

std::string Hex(std::string_view bytes);

// As an SQL literal, cut short if it is long.
std::string DescribeValue(const Value& value);

}  // namespace tarn
