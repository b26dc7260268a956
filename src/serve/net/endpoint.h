#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/number_text.h"

namespace tarn {

// Where a port listens. It is all in this header, so that `tarn` can check an option without
// linking the server.
struct Endpoint {
  std::string host = "127.0.0.1";  // A name, or an address without brackets.
  int port = 0;                    // 0 takes a free one.

  // Reads "HOST:PORT", "[IPV6]:PORT", or "PORT" and ":PORT" for loopback. Throws kUsage.
  static Endpoint Parse(std::string_view text) {
    const size_t colon = text.rfind(':');
    const std::string_view digits = text.substr(colon + 1);
    std::string_view host = colon == std::string_view::npos ? "" : text.substr(0, colon);
    const bool bracketed = host.starts_with('[') && host.ends_with(']');
    if (bracketed) host = host.substr(1, host.size() - 2);
    const std::optional<uint16_t> port = NumberFrom<uint16_t>(digits);
    if (!port || host.find_first_of(bracketed ? "/" : "/:") != std::string_view::npos) {
      throw Error(ErrorKind::kUsage, fmt::format("'{}' is not an address to listen on", text))
          .WithHint("write HOST:PORT, as in 127.0.0.1:7433 or [::1]:7433");
    }
    return host.empty() ? Endpoint{.port = *port} : Endpoint{std::string(host), *port};
  }

  std::string ToString() const {
    const bool ipv6 = host.find(':') != std::string::npos;
    return ipv6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
  }
};

}  // namespace tarn
