#pragma once

#include <memory>
#include <string>

#include "serve/net/endpoint.h"
#include "serve/net/tls.h"
#include "serve/query_service.h"

namespace tarn {

struct PostgresPortOptions {
  Endpoint endpoint;
  std::string token;                // Every user's password.
  const TlsContext* tls = nullptr;  // If set, a client must use it. It must outlive the port.
  int most_connections = 200;
};

// Answers PostgreSQL's clients, read-only, on threads of its own.
// REQUIRES: the process ignores SIGPIPE.
class PostgresPort {
 public:
  // Listens before it returns. Throws if it cannot.
  PostgresPort(QueryService& service, const PostgresPortOptions& options);
  PostgresPort(const PostgresPort&) = delete;
  PostgresPort& operator=(const PostgresPort&) = delete;
  // Cancels the queries and closes the connections.
  ~PostgresPort();

  int port() const;
  int connections() const;

 private:
  class Door;
  std::unique_ptr<Door> door_;
};

}  // namespace tarn
