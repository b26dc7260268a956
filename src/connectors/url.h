#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tarn {

// A server's address: scheme://user:password@host:port/database?name=value. The parts are decoded.
struct Url {
  struct Host {
    std::string name;  // Without the brackets of an IPv6 address. Either part may be empty.
    std::string port;
  };
  // "password", and such parameters as "sslpassword". They must reach no message and no file.
  using Secrets = std::map<std::string, std::string>;

  std::string scheme;  // In lower case.
  std::string user;
  std::vector<Host> hosts;  // At least one.
  std::string database;
  std::vector<std::pair<std::string, std::string>> parameters;  // Those that are not secrets.
  Secrets secrets;

  // Throws kUsage, in words that repeat nothing of `text`.
  static Url Parse(std::string_view text);

  // Without the secrets.
  std::string ToText() const;
  std::optional<std::string> Password() const;
};

// Whether a parameter or an option of that name holds a secret.
bool IsSecretName(std::string_view parameter);

// The "postgresql" of "postgresql://host/db"; empty for a path.
std::string_view SchemeOf(std::string_view address);

}  // namespace tarn
