#pragma once

#include <arrow/c/abi.h>

#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

// Reads the encodings of Arrow's C interface.
namespace tarn {

// An element of a buffer, which need not be aligned.
template <typename Value>
Value LoadValue(const void* buffer, int64_t index = 0) {
  Value value;
  std::memcpy(&value, static_cast<const char*>(buffer) + (index * sizeof(Value)), sizeof(Value));
  return value;
}

// Keys and values, which point into `schema`.
std::vector<std::pair<std::string_view, std::string_view>> SchemaMetadata(
    const ArrowSchema& schema);

// The integer at `position` among those that follow the colon of a format such as "d:38,2,128".
int FormatArgument(std::string_view format, size_t position, int otherwise = 0);

}  // namespace tarn
