#pragma once

#include <memory>
#include <string>

#include "base/resources.h"
#include "connectors/source.h"

namespace tarn::files {

// The files that match `pattern` whenever its one table is opened, under any name.
std::unique_ptr<Source> OpenFiles(const std::string& pattern, const Resources& resources);

}  // namespace tarn::files
