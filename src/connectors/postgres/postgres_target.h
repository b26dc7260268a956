#pragma once

#include <memory>

#include "base/resources.h"
#include "connectors/target.h"
#include "connectors/url.h"

namespace tarn::postgres {

// Loads by COPY, also through a pooler in transaction mode. See docs/load-postgresql.md.
std::unique_ptr<LoadTarget> OpenTarget(const Url& url, const Resources& resources);

}  // namespace tarn::postgres
