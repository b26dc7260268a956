#pragma once

#include <cstdint>
#include <string>

#include "connectors/url.h"

namespace tarn::mssql {

enum class Encryption : uint8_t {
  kLoginOnly,  // Unless the server insists on more. No certificate is checked.
  kRequired,
  kStrict,  // TDS 8: TLS comes before anything else.
};

// How to reach a server. The names of hosts and of the instance hold no odd character.
struct Settings {
  std::string host;
  std::string port;  // Empty if the instance is to be looked up.
  std::string instance;
  std::string user;  // Empty for Kerberos.
  std::string password;
  std::string database;
  std::string service_principal;  // Empty for MSSQLSvc/host:port.
  Encryption encryption = Encryption::kRequired;
  bool checks_certificate = true;
  std::string ca_file;  // Empty for the system's authorities.
  std::string certificate_host;
  int connect_seconds = 0;

  // Throws kUsage.
  static Settings Of(const Url& url);

  std::string Place() const;
};

}  // namespace tarn::mssql
