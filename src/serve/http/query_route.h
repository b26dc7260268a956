#pragma once

#include "serve/http/http_server.h"
#include "serve/query_service.h"

namespace tarn {

// POST /query. `service` must outlive the route.
HttpRoute QueryRoute(QueryService& service);

}  // namespace tarn
