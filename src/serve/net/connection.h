#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "serve/net/tls.h"

struct ssl_st;

namespace tarn {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline After(std::chrono::microseconds length) {
  return std::chrono::steady_clock::now() + length;
}

// The bytes to and from one client, plain or under TLS. A client that has left, failed or run out
// of time is an ordinary outcome, so nothing here throws. Not thread-safe.
// REQUIRES: the process ignores SIGPIPE.
class Connection {
 public:
  // A client must take each kWriteStep bytes within kWritePatience.
  static constexpr size_t kWriteStep = size_t{256} << 10;
  static constexpr std::chrono::seconds kWritePatience{30};

  // `socket` does not block, and stays the caller's.
  explicit Connection(int socket);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  // Gives the client a moment to read what was written last, which a close would cut off.
  ~Connection();

  // Fails if plain bytes have been received and not yet read: someone else may have sent them.
  bool StartTls(const TlsContext& context, Deadline deadline);

  // Waits until there is a byte to read. Deadline::max() waits for ever.
  bool WaitForBytes(Deadline deadline);
  // Reads what has come, waiting for at least one byte. Returns 0 if none will.
  size_t Read(std::span<char> bytes, Deadline deadline);
  bool ReadExactly(std::span<char> bytes, Deadline deadline);
  // Unbuffered.
  bool Write(std::string_view bytes);

  // Whether the client has closed its end, or the listener has closed this one. It does not wait.
  bool HasLeft() const;

  int socket() const { return socket_; }
  ssl_st* tls() const { return tls_.get(); }  // Null without TLS.

 private:
  struct Deleter {
    void operator()(ssl_st* tls) const noexcept;
  };

  // After a call that gave `result`, waits until it is worth repeating.
  bool WaitToRetry(ssize_t result, bool reading, Deadline deadline) const;
  bool Wait(bool to_read, Deadline deadline) const;

  int socket_;
  std::unique_ptr<ssl_st, Deleter> tls_;
  std::vector<char> buffer_;
  std::string_view unread_;  // Within buffer_.
  bool broken_ = false;
};

}  // namespace tarn
