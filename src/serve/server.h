#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "serve/net/endpoint.h"
#include "serve/query_service.h"

namespace tarn {

struct ServerOptions {
  Endpoint http = {.port = 7433};
  Endpoint postgres = {.port = 7432};
  std::string token;
  // PEM files. With them, both ports require TLS.
  std::string certificate_file;
  std::string key_file;
  int most_connections = 200;  // On each port.
  QueryLimits limits;
};

// The JSON that the command line knows how to write. Many threads call these at once.
struct ServerReports {
  std::function<std::string()> status;
  // The latest snapshots of one table or of all. Throws kUsage for a table that is not there.
  std::function<std::string(const std::optional<std::string>& table, size_t most)> log;
};

// Both ports, and the queries that they share.
// REQUIRES: the process ignores SIGPIPE.
class Server {
 public:
  // Listens before it returns. Throws if it cannot.
  Server(const LakePaths& lake, const Resources& resources, const ServerOptions& options,
         ServerReports reports);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  // Cancels the queries and closes the connections.
  ~Server();

  int http_port() const;
  int postgres_port() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tarn
