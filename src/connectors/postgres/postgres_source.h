#pragma once

#include <memory>

#include "base/resources.h"
#include "connectors/source.h"
#include "connectors/url.h"

namespace tarn::postgres {

// Connects to a PostgreSQL database, with up to one connection a thread. Throws kSource.
std::unique_ptr<Source> OpenDatabase(const Url& url, const Resources& resources);

}  // namespace tarn::postgres
