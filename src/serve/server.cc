#include "serve/server.h"

#include <latch>
#include <utility>

#include "base/number_text.h"
#include "serve/http/http_server.h"
#include "serve/http/metrics.h"
#include "serve/http/page_routes.h"
#include "serve/http/query_route.h"
#include "serve/net/tls.h"
#include "serve/postgres/postgres_port.h"

namespace tarn {
namespace {

HttpReply AnswerLog(const ServerReports& reports, const HttpRequest& request) try {
  const std::string limit = request.Parameter("limit").value_or("100");
  const std::optional<size_t> most = NumberFrom<size_t>(limit);
  if (!most)
    throw Error(ErrorKind::kUsage, fmt::format("the limit '{}' is not a whole number", limit));
  return {.body = reports.log(request.Parameter("table"), *most)};
} catch (const Error& error) {
  if (error.kind() != ErrorKind::kUsage) throw;
  return HttpReply::Refusal(400, "usage", error);
}

std::optional<TlsContext> LoadTls(const ServerOptions& options) {
  if (options.certificate_file.empty()) return std::nullopt;
  return TlsContext(options.certificate_file, options.key_file);
}

}  // namespace

// HTTP comes last, since its metrics read the rest.
struct Server::Parts {
  Parts(const LakePaths& lake, const Resources& resources, const ServerOptions& options,
        ServerReports given)
      : reports(std::move(given)),
        tls(LoadTls(options)),
        queries(lake, resources, options.limits),
        postgres(queries, {.endpoint = options.postgres,
                           .token = options.token,
                           .tls = tls ? &*tls : nullptr,
                           .most_connections = options.most_connections}),
        http({.endpoint = options.http,
              .token = options.token,
              .tls = tls ? &*tls : nullptr,
              .most_connections = options.most_connections,
              .request_bytes = options.limits.request_bytes},
             Routes()) {
    whole.count_down();
  }

  std::vector<HttpRoute> Routes() {
    std::vector<HttpRoute> routes = PageRoutes();
    routes.push_back(QueryRoute(queries));
    routes.emplace_back("GET", "/status",
                        [this](const HttpRequest&) { return HttpReply{.body = reports.status()}; });
    routes.emplace_back("GET", "/log",
                        [this](const HttpRequest& request) { return AnswerLog(reports, request); });
    routes.emplace_back("GET", "/metrics", [this](const HttpRequest&) { return AnswerMetrics(); });
    return routes;
  }

  HttpReply AnswerMetrics() const {
    whole.wait();
    const ServerFigures figures = {.queries = queries.Counts(),
                                   .replies = http.ReplyCounts(),
                                   .http_connections = http.connections(),
                                   .postgres_connections = postgres.connections()};
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
            .body = MetricsText(reports.status(), figures)};
  }

  std::latch whole{1};
  ServerReports reports;
  std::optional<TlsContext> tls;
  QueryService queries;
  PostgresPort postgres;
  HttpServer http;
};

Server::Server(const LakePaths& lake, const Resources& resources, const ServerOptions& options,
               ServerReports reports)
    : parts_(std::make_unique<Parts>(lake, resources, options, std::move(reports))) {}

Server::~Server() = default;

int Server::http_port() const { return parts_->http.port(); }
int Server::postgres_port() const { return parts_->postgres.port(); }

}  // namespace tarn
