#pragma once

#include <memory>
#include <string>

#include "base/resources.h"
#include "connectors/target.h"

namespace tarn::sqlite {

// A load is one transaction, during which others go on reading the old rows.
std::unique_ptr<LoadTarget> OpenTarget(const std::string& path, const Resources& resources);

}  // namespace tarn::sqlite
