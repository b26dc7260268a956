#pragma once

#include <memory>
#include <string>

#include "base/resources.h"
#include "connectors/credentials.h"
#include "connectors/target.h"

namespace tarn {

// The address of a target as it may be shown and remembered: absolute, and without secrets, which
// are kept for OpenTarget. A relative path starts at `base_folder`. Throws kUsage for a system
// that tarn cannot load.
std::string CanonicalTarget(const std::string& address, const std::string& base_folder);

// `address` is canonical. A file need not exist yet.
std::unique_ptr<LoadTarget> OpenTarget(const std::string& address, const Resources& resources,
                                       const PasswordPlace& password = {});

}  // namespace tarn
