#pragma once

#include <memory>

#include "base/resources.h"
#include "connectors/target.h"
#include "connectors/url.h"

namespace tarn::mssql {

// SQL Server 2016 or later.
std::unique_ptr<LoadTarget> OpenTarget(const Url& url, const Resources& resources);

}  // namespace tarn::mssql
