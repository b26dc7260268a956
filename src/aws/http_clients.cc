#include "aws/http_clients.h"

#include <aws/core/http/curl/CurlHttpClient.h>
#include <aws/core/http/standard/StandardHttpRequest.h>

namespace tarn {
namespace {

using Aws::Http::HttpMethod;
using Aws::Http::HttpRequest;
using Aws::Utils::RateLimits::RateLimiterInterface;

// A request runs on the thread that makes it.
thread_local const HttpRequest* current_request = nullptr;

class Client final : public Aws::Http::CurlHttpClient {
 public:
  using CurlHttpClient::CurlHttpClient;

  std::shared_ptr<Aws::Http::HttpResponse> MakeRequest(
      const std::shared_ptr<HttpRequest>& request, RateLimiterInterface* reads,
      RateLimiterInterface* writes) const override {
    current_request = request.get();
    return CurlHttpClient::MakeRequest(request, reads, writes);
  }

 private:
  void OverrideOptionsOnConnectionHandle(CURL* handle) const override {
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, &OnTick);
    curl_easy_setopt(handle, CURLOPT_XFERINFODATA, this);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
  }

  static int OnTick(void* self, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                    curl_off_t /*sent*/) {
    return static_cast<const Client*>(self)->ContinueRequest(*current_request) ? 0 : 1;
  }
};

class Factory final : public Aws::Http::HttpClientFactory {
 public:
  std::shared_ptr<Aws::Http::HttpClient> CreateHttpClient(
      const Aws::Client::ClientConfiguration& configuration) const override {
    return std::make_shared<Client>(configuration);
  }

  std::shared_ptr<HttpRequest> CreateHttpRequest(
      const Aws::String& uri, HttpMethod method,
      const Aws::IOStreamFactory& streams) const override {
    return CreateHttpRequest(Aws::Http::URI(uri), method, streams);
  }

  std::shared_ptr<HttpRequest> CreateHttpRequest(
      const Aws::Http::URI& uri, HttpMethod method,
      const Aws::IOStreamFactory& streams) const override {
    auto request = std::make_shared<Aws::Http::Standard::StandardHttpRequest>(uri, method);
    request->SetResponseStreamFactory(streams);
    return request;
  }

  void InitStaticState() override { Aws::Http::CurlHttpClient::InitGlobalState(); }
};

}  // namespace

std::shared_ptr<Aws::Http::HttpClientFactory> MakeHttpClients() {
  return std::make_shared<Factory>();
}

}  // namespace tarn
