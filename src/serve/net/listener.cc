#include "serve/net/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "base/socket.h"

namespace tarn {
namespace {

// Those that are being refused or are leaving. Any more are closed without a word.
constexpr int kSpareConnections = 128;
constexpr int kIdleThreads = 32;

int Listen(const Endpoint& endpoint) {
  const addrinfo wanted = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int fault =
      getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &wanted, &found);
  if (fault != 0) {
    throw Error(ErrorKind::kIo,
                fmt::format("cannot listen on '{}': {}", endpoint.ToString(), gai_strerror(fault)))
        .WithHint("give an address of this machine, such as 127.0.0.1");
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> address(found, freeaddrinfo);
  const int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
      bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
      listen(listener, SOMAXCONN) == 0) {
    return listener;
  }
  const int reason = errno;
  if (listener >= 0) close(listener);
  throw SystemError("listen on", endpoint.ToString(), reason)
      .WithHint("choose a free port of this machine with --listen or --pg-listen; 0 takes any");
}

int PortOf(int socket) {
  // The port has the same place in an IPv4 address.
  sockaddr_in6 address = {};
  socklen_t size = sizeof address;
  getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

}  // namespace

Listener::Listener(const Endpoint& endpoint, int most_connections, Handler handler)
    : most_connections_(most_connections),
      handler_(std::move(handler)),
      socket_(Listen(endpoint)),
      port_(PortOf(socket_)) {
  const std::scoped_lock lock(mutex_);
  if (StartThread()) return;
  close(socket_);
  throw Error(ErrorKind::kIo, "cannot start a thread").WithHint("raise the limit with ulimit -u");
}

Listener::~Listener() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  shutdown(socket_, SHUT_RDWR);
  for (const int client : clients_) shutdown(client, SHUT_RDWR);
  ended_.wait(lock, [&] { return threads_ == 0; });
  close(socket_);
}

int Listener::connections() const {
  const std::scoped_lock lock(mutex_);
  return admitted_;
}

bool Listener::StartThread() try {
  std::thread(&Listener::Work, this).detach();
  ++threads_;
  return true;
} catch (const std::exception&) {
  return false;
}

// A thread serves the client that it accepts, and then the next. A new thread for each would
// cost more than a cached answer does, and PHP connects for each query.
void Listener::Work() {
  std::unique_lock lock(mutex_);
  const auto idle = [&] { return threads_ - std::ssize(clients_); };
  while (!stopping_ && idle() <= kIdleThreads) {
    lock.unlock();
    const int client = accept4(socket_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    // Descriptors or memory have run out, and some will come back.
    if (client < 0) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    lock.lock();
    if (client < 0) continue;
    if (!stopping_ && std::ssize(clients_) < most_connections_ + kSpareConnections &&
        (idle() > 1 || StartThread())) {
      Serve(client, lock);
    }
    close(client);
  }
  --threads_;
  ended_.notify_all();
}

void Listener::Serve(int socket, std::unique_lock<std::mutex>& lock) {
  const bool admitted = admitted_ < most_connections_;
  if (admitted) ++admitted_;
  std::optional<Connection> connection;
  try {
    clients_.insert(socket);
    lock.unlock();
    const int on = 1;
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    WatchForSilentPeer(socket);
    handler_(connection.emplace(socket), admitted);
  } catch (const std::exception&) {
    // A failure, or a lack of memory, ends only this connection.
  }
  // Its place is free by the time that the client sees it close.
  if (!lock) lock.lock();
  if (admitted) --admitted_;
  lock.unlock();
  connection.reset();
  lock.lock();
  clients_.erase(socket);
}

}  // namespace tarn
