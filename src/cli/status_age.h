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

// The --every of the `tarn serve` that is asking, or else of the one that runs on the lake.
std::optional<std::string> ServedEvery(const Invocation& invocation);

// --max-age, or else what follows from the `every` of `block`, which may be null, or else from
// `served_every`.
std::optional<std::chrono::microseconds> MaxAge(const Invocation& invocation, const Block* block,
                                                const std::optional<std::string>& served_every);

}  // namespace tarn
