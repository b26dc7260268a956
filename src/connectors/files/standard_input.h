#pragma once

#include <memory>
#include <string_view>

#include "base/resources.h"
#include "connectors/stream.h"

namespace tarn::files {

inline constexpr std::string_view kStandardInput = "-";

// One batch, which a run that names it reads to its end before any row counts.
std::unique_ptr<Stream> OpenStandardInput(const Resources& resources);

}  // namespace tarn::files
