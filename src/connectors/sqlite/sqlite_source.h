#pragma once

#include <memory>
#include <string>

#include "base/resources.h"
#include "connectors/source.h"

namespace tarn::sqlite {

// Throws kSource if `path` is missing, locked or not a sound database.
std::unique_ptr<Source> OpenDatabase(const std::string& path, const Resources& resources);

}  // namespace tarn::sqlite
