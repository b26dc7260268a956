#pragma once

#include <cstdint>
#include <string>

#include "connectors/url.h"

namespace tarn::mysql {

// As the mysql program's --ssl-mode, from the weakest to the strictest.
enum class TlsMode : uint8_t { kDisabled, kPreferred, kRequired, kVerifyCa, kVerifyIdentity };

// Who computes the checksums that find changes. Both get the same values.
enum class Checksums : uint8_t { kAuto, kServer, kClient };

// Where the tables that refer to a loaded one may be.
enum class ChildTables : uint8_t { kInServer, kInDatabase };

// How to reach a server.
struct Settings {
  std::string socket;  // If it is empty, the host and port apply.
  std::string host;
  int port = 0;
  std::string user;  // Empty for the name of the system's user.
  std::string password;
  std::string database;
  TlsMode tls = TlsMode::kPreferred;
  std::string ca_file;  // With neither this nor the next, the system's authorities are trusted.
  std::string ca_folder;
  std::string certificate;
  std::string key;
  int connect_seconds = 0;
  bool compress = false;
  Checksums checksums = Checksums::kAuto;
  ChildTables child_tables = ChildTables::kInServer;

  // What `url` leaves out comes from the option files, and then from the MYSQL_* variables.
  // Throws kUsage.
  static Settings Of(const Url& url);

  // The socket, or the host and port.
  std::string Place() const;
};

}  // namespace tarn::mysql
