#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "serve/query_service.h"

namespace tarn {

struct ServerFigures {
  QueryCounts queries;
  std::map<int, int64_t> replies;  // By HTTP status.
  int http_connections = 0;
  int postgres_connections = 0;
};

// In Prometheus's text format. `status` is the document of GET /status.
std::string MetricsText(std::string_view status, const ServerFigures& server);

}  // namespace tarn
