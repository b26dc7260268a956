#pragma once

#include <aws/core/http/HttpClientFactory.h>

#include <memory>

namespace tarn {

// The SDK's own clients ask a request whether to go on only when bytes move. These also ask while
// the server is silent, so that an interrupt ends the wait.
std::shared_ptr<Aws::Http::HttpClientFactory> MakeHttpClients();

}  // namespace tarn
