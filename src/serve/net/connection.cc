#include "serve/net/connection.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdint>

namespace tarn {

void Connection::Deleter::operator()(ssl_st* tls) const noexcept { SSL_free(tls); }

Connection::Connection(int socket) : socket_(socket), buffer_(size_t{16} << 10) {}

Connection::~Connection() {
  if (broken_) return;
  if (tls_) SSL_shutdown(tls());
  // Closing a socket that has unread bytes resets it, and the client loses the refusal.
  shutdown(socket_, SHUT_WR);
  const Deadline deadline = After(std::chrono::seconds(1));
  while (Wait(true, deadline) && recv(socket_, buffer_.data(), buffer_.size(), 0) > 0) {
  }
}

bool Connection::StartTls(const TlsContext& context, Deadline deadline) {
  if (!unread_.empty()) return false;
  tls_.reset(SSL_new(context.handle()));
  broken_ = !tls_ || SSL_set_fd(tls(), socket_) != 1;
  ERR_clear_error();
  while (!broken_) {
    const int result = SSL_accept(tls());
    if (result == 1) return true;
    broken_ = !WaitToRetry(result, true, deadline);
  }
  return false;
}

bool Connection::WaitForBytes(Deadline deadline) {
  if (!unread_.empty()) return true;
  // Clients mostly wait for an answer before they send more, so a read now would find nothing.
  if (broken_ || ((!tls_ || SSL_has_pending(tls()) == 0) && !Wait(true, deadline))) return false;
  for (;;) {
    if (tls_) ERR_clear_error();
    const ssize_t size = tls_ ? SSL_read(tls(), buffer_.data(), static_cast<int>(buffer_.size()))
                              : recv(socket_, buffer_.data(), buffer_.size(), 0);
    if (size > 0) {
      unread_ = {buffer_.data(), static_cast<size_t>(size)};
      return true;
    }
    if (!WaitToRetry(size, true, deadline)) return false;
  }
}

size_t Connection::Read(std::span<char> bytes, Deadline deadline) {
  if (!WaitForBytes(deadline)) return 0;
  const size_t size = unread_.copy(bytes.data(), bytes.size());
  unread_.remove_prefix(size);
  return size;
}

bool Connection::ReadExactly(std::span<char> bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const size_t size = Read(bytes, deadline);
    if (size == 0) return false;
    bytes = bytes.subspan(size);
  }
  return true;
}

bool Connection::Write(std::string_view bytes) {
  while (!bytes.empty() && !broken_) {
    std::string_view step = bytes.substr(0, kWriteStep);
    bytes.remove_prefix(step.size());
    const Deadline deadline = After(kWritePatience);
    while (!step.empty() && !broken_) {
      if (tls_) ERR_clear_error();
      const ssize_t size = tls_ ? SSL_write(tls(), step.data(), static_cast<int>(step.size()))
                                : send(socket_, step.data(), step.size(), 0);
      if (size > 0) {
        step.remove_prefix(static_cast<size_t>(size));
      } else {
        broken_ = !WaitToRetry(size, false, deadline);
      }
    }
  }
  return !broken_;
}

bool Connection::HasLeft() const {
  pollfd wanted = {.fd = socket_, .events = POLLRDHUP};
  return poll(&wanted, 1, 0) > 0;
}

bool Connection::WaitToRetry(ssize_t result, bool reading, Deadline deadline) const {
  if (!tls_) return result < 0 && (errno == EAGAIN || errno == EINTR) && Wait(reading, deadline);
  const int need = SSL_get_error(tls(), static_cast<int>(result));
  return (need == SSL_ERROR_WANT_READ || need == SSL_ERROR_WANT_WRITE) &&
         Wait(need == SSL_ERROR_WANT_READ, deadline);
}

bool Connection::Wait(bool to_read, Deadline deadline) const {
  pollfd wanted = {.fd = socket_, .events = static_cast<int16_t>(to_read ? POLLIN : POLLOUT)};
  for (;;) {
    const int64_t left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now()).count();
    if (left <= 0) return false;
    const int ready = poll(&wanted, 1, static_cast<int>(std::min<int64_t>(left, INT_MAX)));
    if (ready > 0 || (ready < 0 && errno != EINTR)) return ready > 0;
  }
}

}  // namespace tarn
