#pragma once

#include <string>
#include <string_view>

#include "serve/postgres/channel.h"

namespace tarn::pgwire {

// Checks a password by SCRAM-SHA-256, in which it never travels. Under TLS, a client may bind the
// exchange to the certificate. Any thread may call it.
class Scram {
 public:
  explicit Scram(std::string_view password);

  // Throws a Rejection unless the client knows the password.
  void Authenticate(Channel& channel, Deadline deadline) const;

 private:
  std::string salt_;
  std::string stored_key_;
  std::string server_key_;
};

}  // namespace tarn::pgwire
