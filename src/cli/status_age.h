#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/invocation.h"

// How `tarn status` judges ages.
namespace tarn {

std::chrono::microseconds AgeOf(int64_t time);
std::string FormatAge(std::chrono::microseconds age);

// --max-age, or else what follows from the `every` of `block`, which may be null.
std::optional<std::chrono::microseconds> MaxAge(const Invocation& invocation, const Block* block);

}  // namespace tarn
