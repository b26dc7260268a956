#pragma once

#include <memory>

#include "base/resources.h"
#include "connectors/target.h"
#include "connectors/url.h"

namespace tarn::mysql {

// MySQL or MariaDB. The schema of a table's name is a database.
std::unique_ptr<LoadTarget> OpenTarget(const Url& url, const Resources& resources);

}  // namespace tarn::mysql
