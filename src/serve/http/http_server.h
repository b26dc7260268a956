#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "serve/net/connection.h"
#include "serve/net/endpoint.h"

namespace tarn {

// Good until its reply has been sent.
struct HttpRequest {
  const std::multimap<std::string, std::string>& parameters;  // Of the URL.
  std::string_view body;
  const Connection& client;

  std::optional<std::string> Parameter(const std::string& name) const {
    const auto found = parameters.find(name);
    return found != parameters.end() ? std::optional(found->second) : std::nullopt;
  }
};

struct HttpReply {
  int status = 200;
  std::string_view content_type = "application/json";
  std::string body;
  // If set, `body` is only the start. This gives each further piece, and an empty one at the end.
  // If it throws, the connection breaks, so that a part cannot pass for the whole.
  std::function<std::string_view()> rest;

  // {"error": {"kind": ..., "message": ..., "hint": ...}}
  static HttpReply Refusal(int status, std::string_view kind, const Error& error);
};

struct HttpRoute {
  std::string method;  // "GET" or "POST".
  std::string path;
  // Many threads call it at once. What it throws becomes a 500.
  std::function<HttpReply(const HttpRequest&)> handle;
  bool needs_token = true;
};

struct HttpOptions {
  Endpoint endpoint;
  std::string token;
  const TlsContext* tls = nullptr;  // If set, clients must use it. It must outlive the server.
  int most_connections = 0;
  size_t request_bytes = 0;
};

// Answers HTTP/1.1 on threads of its own. Any thread may call it.
class HttpServer {
 public:
  // Listens before it returns. Throws if it cannot.
  HttpServer(HttpOptions options, std::vector<HttpRoute> routes);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  // Closes the connections, and waits for the handlers.
  ~HttpServer();

  int port() const;
  int connections() const;
  // How many replies have had each status.
  std::map<int, int64_t> ReplyCounts() const;

 private:
  class Protocol;
  std::unique_ptr<Protocol> protocol_;
};

}  // namespace tarn
