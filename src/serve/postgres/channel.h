#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "serve/net/connection.h"

namespace tarn::pgwire {

// Thrown when nothing more can be said to a client.
struct Hangup : std::exception {};

// The messages to and from one client. Any call may throw Hangup. Not thread-safe.
class Channel {
 public:
  struct Received {
    char type = 0;
    std::optional<std::string> body;  // Nullopt if it was too large, and has been skipped.
  };

  explicit Channel(Connection& connection) : connection_(&connection) {}

  Received Receive(size_t largest, Deadline deadline);
  // For the messages that open a connection, which have no type.
  std::optional<std::string> ReceiveBody(size_t largest, Deadline deadline);

  // Small messages wait for Flush.
  void Send(std::string_view messages);
  void Flush();

  Connection& connection() const { return *connection_; }

 private:
  void Read(std::span<char> bytes, Deadline deadline);

  Connection* connection_;
  std::string unsent_;
};

}  // namespace tarn::pgwire
