#pragma once

#include <vector>

#include "serve/http/http_server.h"

namespace tarn {

// The files of the web page, which are in the binary. They hold no data, and need no token.
std::vector<HttpRoute> PageRoutes();

}  // namespace tarn
