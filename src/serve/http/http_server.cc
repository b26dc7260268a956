// The one file that includes cpp-httplib. That library reads and writes the messages; the sockets
// are the Listener's, because its own have no deadline for a request and cannot refuse a client.

#include "serve/http/http_server.h"

#include <fmt/format.h>
#include <httplib.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "serve/net/listener.h"

namespace tarn {
namespace {

constexpr std::chrono::seconds kRequestTime{10};  // From a request's first byte to its last.
constexpr std::chrono::seconds kIdleTime{30};     // Between requests.
constexpr size_t kHeaderBytes = size_t{64} << 10;

// The editor sets styles from script. Nothing else is inline, and nothing comes from elsewhere.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

// One request and its reply, as the library sees them.
class Exchange : public httplib::Stream {
 public:
  Exchange(Connection& connection, bool admitted)
      : connection_(connection), admitted_(admitted), deadline_(After(kRequestTime)) {}

  ssize_t read(char* bytes, size_t size) override {
    const size_t read = last_ ? 0 : connection_.Read({bytes, std::min(size, allowed_)}, deadline_);
    allowed_ -= read;
    return read > 0 ? static_cast<ssize_t>(read) : -1;
  }
  ssize_t write(const char* bytes, size_t size) override {
    return connection_.Write({bytes, size}) ? static_cast<ssize_t>(size) : -1;
  }
  bool is_readable() const override { return true; }
  bool wait_readable() const override { return true; }
  bool wait_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return connection_.socket(); }
  time_t duration() const override { return 0; }

  // From here on the library bounds what is read.
  void EndHeaders() { allowed_ = SIZE_MAX; }
  // Has the connection close after the reply, without reading the rest of the request.
  void MakeLast() { last_ = true; }

  const Connection& connection() const { return connection_; }
  bool admitted() const { return admitted_; }
  bool last() const { return last_; }
  bool late() const { return Deadline::clock::now() >= deadline_; }

 private:
  Connection& connection_;
  bool admitted_;
  Deadline deadline_;
  size_t allowed_ = kHeaderBytes;
  bool last_ = false;
};

// The library's callbacks are not told their stream.
thread_local Exchange* exchange = nullptr;

HttpReply Refuse(int status, std::string_view kind, std::string message, std::string hint) {
  return HttpReply::Refusal(status, kind,
                            Error(ErrorKind::kUsage, std::move(message)).WithHint(std::move(hint)));
}

void Fill(HttpReply reply, httplib::Response& response) {
  response.status = reply.status;
  const std::string type(reply.content_type);
  if (type.starts_with("text/html")) response.set_header("Content-Security-Policy", kContentPolicy);
  if (!reply.rest) return response.set_content(std::move(reply.body), type);
  response.set_chunked_content_provider(
      type, [reply = std::move(reply)](size_t /*offset*/, httplib::DataSink& sink) {
        for (std::string_view piece = reply.body; !piece.empty(); piece = reply.rest()) {
          if (!sink.write(piece.data(), piece.size())) return false;
        }
        sink.done();
        return true;
      });
}

}  // namespace

class HttpServer::Protocol : private httplib::Server {
 public:
  Protocol(HttpOptions options, std::vector<HttpRoute> routes)
      : options_(std::move(options)), routes_(std::move(routes)) {
    svr_sock_ = 0;  // Without a socket, it would take itself to be stopping.
    set_payload_max_length(options_.request_bytes);
    set_keep_alive_timeout(kIdleTime);
    set_keep_alive_max_count(INT32_MAX);
    set_default_headers({{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}});
    set_pre_routing_handler([this](const auto& request, auto& response) {
      std::optional<HttpReply> refusal = Screen(request, response);
      if (refusal) Fill(std::move(*refusal), response);
      return refusal ? HandlerResponse::Handled : HandlerResponse::Unhandled;
    });
    for (const HttpRoute& route : routes_) AddRoute(route);
    set_error_handler([this](const httplib::Request& /*request*/, httplib::Response& response) {
      exchange->MakeLast();
      if (response.body.empty()) Fill(Explain(response.status), response);
    });
    set_post_routing_handler([this](const auto& /*request*/, const auto& response) {
      const std::scoped_lock lock(mutex_);
      ++reply_counts_[response.status];
    });
    listener_.emplace(options_.endpoint, options_.most_connections,
                      [this](Connection& client, bool admitted) { Talk(client, admitted); });
  }

  const Listener& listener() const { return *listener_; }

  std::map<int, int64_t> ReplyCounts() const {
    const std::scoped_lock lock(mutex_);
    return reply_counts_;
  }

 private:
  void AddRoute(const HttpRoute& route) {
    const Handler handler = [&route](const httplib::Request& request, httplib::Response& response) {
      try {
        Fill(route.handle({request.params, request.body, exchange->connection()}), response);
      } catch (const Error& error) {
        Fill(HttpReply::Refusal(500, "server", error), response);
      }
    };
    route.method == "POST" ? Post(route.path, handler) : Get(route.path, handler);
  }

  void Talk(Connection& client, bool admitted) {
    Deadline deadline = After(admitted ? kRequestTime : std::chrono::seconds(2));
    if (options_.tls != nullptr && !client.StartTls(*options_.tls, deadline)) return;
    for (bool closed = false; !closed && client.WaitForBytes(deadline);
         deadline = After(kIdleTime)) {
      Exchange current(client, admitted);
      exchange = &current;
      const auto prepare = [&](httplib::Request& request) {
        current.EndHeaders();
        // A body is JSON, though `curl -d` calls it a form; and a reply is always whole.
        request.headers.erase("Content-Type");
        request.ranges.clear();
      };
      if (!process_request(current, "", 0, "", 0, false, closed, prepare) || current.last()) return;
    }
  }

  // The refusal that a request's headers call for, if any.
  std::optional<HttpReply> Screen(const httplib::Request& request,
                                  httplib::Response& response) const {
    if (!exchange->admitted()) {
      return Refuse(503, "busy",
                    fmt::format("the server has {} connections already", options_.most_connections),
                    "try again, or raise --max-connections");
    }
    const auto route = std::ranges::find(routes_, request.path, &HttpRoute::path);
    if (route == routes_.end()) {
      return Refuse(404, "usage", "there is no such route",
                    "the routes are POST /query, and GET /status, /log, /metrics and /");
    }
    if (route->method != (request.method == "HEAD" ? "GET" : request.method)) {
      response.set_header("Allow", route->method);
      return Refuse(405, "usage", fmt::format("{} does not take {}", route->path, request.method),
                    "use " + route->method);
    }
    if (route->needs_token && !HasToken(request)) {
      response.set_header("WWW-Authenticate", "Bearer");
      return Refuse(401, "token", "the token is missing or wrong",
                    "send the header 'Authorization: Bearer TOKEN'");
    }
    if (request.get_header_value_u64("Content-Length") > options_.request_bytes)
      return Explain(413);
    if (request.method == "POST" && !request.has_header("Content-Length") &&
        !request.has_header("Transfer-Encoding")) {
      return Refuse(411, "usage", "the request has no body", R"(send {"sql": "SELECT ..."})");
    }
    return std::nullopt;
  }

  bool HasToken(const httplib::Request& request) const {
    constexpr std::string_view kScheme = "Bearer ";
    const std::string header = request.get_header_value("Authorization");
    return EqualsIgnoringCase(header.substr(0, kScheme.size()), kScheme) &&
           SameSecret(Trim(std::string_view(header).substr(kScheme.size())), options_.token);
  }

  // Words for a status that the library chose.
  HttpReply Explain(int status) const {
    if (status == 413) {
      return Refuse(
          status, "limit",
          "the request is larger than " + FormatSize(static_cast<int64_t>(options_.request_bytes)),
          "sync long lists of values into a table, and join that");
    }
    if (status == 500) return Refuse(status, "server", "unexpected failure", "");
    if (exchange->late()) {
      return Refuse(408, "limit",
                    fmt::format("the request took over {} s to arrive", kRequestTime.count()), "");
    }
    return Refuse(status, "usage",
                  fmt::format("cannot read the request: {}", httplib::status_message(status)),
                  "send uncompressed HTTP/1.1, with at most 100 header lines of 8 kB");
  }

  HttpOptions options_;
  std::vector<HttpRoute> routes_;
  mutable std::mutex mutex_;
  std::map<int, int64_t> reply_counts_;
  std::optional<Listener> listener_;  // Last, so that its threads end first.
};

HttpServer::HttpServer(HttpOptions options, std::vector<HttpRoute> routes)
    : protocol_(std::make_unique<Protocol>(std::move(options), std::move(routes))) {}

HttpServer::~HttpServer() = default;

int HttpServer::port() const { return protocol_->listener().port(); }
int HttpServer::connections() const { return protocol_->listener().connections(); }
std::map<int, int64_t> HttpServer::ReplyCounts() const { return protocol_->ReplyCounts(); }

}  // namespace tarn
