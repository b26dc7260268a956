#pragma once

#include <memory>

#include "base/resources.h"
#include "connectors/source.h"
#include "connectors/url.h"

namespace tarn::mysql {

// One database of a MySQL or MariaDB server. Each reader sees a state of its own.
std::unique_ptr<Source> OpenDatabase(const Url& url, const Resources& resources);

}  // namespace tarn::mysql
