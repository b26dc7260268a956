#pragma once

#include <memory>
#include <string>

#include "serve/query_service.h"

namespace tarn {

struct PostgresPortOptions {
  std::string host = "127.0.0.1";  // A name, or an address without brackets.
  int port = 7432;                 // 0 takes a free one.
  std::string token;               // Every user's password.
  // PEM files. With them, a client must use TLS.
  std::string certificate_file;
  std::string key_file;
  int most_connections = 200;
};

// Answers PostgreSQL's clients, read-only, on threads of its own.
// REQUIRES: the process ignores SIGPIPE.
class PostgresPort {
 public:
  // Listens before it returns. Throws if it cannot, or cannot use the certificate.
  PostgresPort(QueryService& service, const PostgresPortOptions& options);
  PostgresPort(const PostgresPort&) = delete;
  PostgresPort& operator=(const PostgresPort&) = delete;
  // Cancels the queries and closes the connections.
  ~PostgresPort();

  int port() const;
  int connections() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace tarn
