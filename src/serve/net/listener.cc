#include "serve/net/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

#include "base/socket.h"

namespace tarn {
namespace {

// Those that are being refused or are leaving. Any more are closed without a word.
constexpr int kSpareConnections = 128;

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
      port_(PortOf(socket_)),
      acceptor_([this](const std::stop_token& stop) { Accept(stop); }) {}

Listener::~Listener() {
  acceptor_.request_stop();
  shutdown(socket_, SHUT_RDWR);
  acceptor_.join();
  close(socket_);
  std::unique_lock lock(mutex_);
  for (const int client : clients_) shutdown(client, SHUT_RDWR);
  left_.wait(lock, [&] { return clients_.empty(); });
}

int Listener::connections() const {
  const std::scoped_lock lock(mutex_);
  return admitted_;
}

void Listener::Accept(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const int client = accept4(socket_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (client >= 0) {
      Admit(client);
    } else {
      // Descriptors or memory have run out, and some will come back.
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
}

void Listener::Admit(int socket) {
  const std::scoped_lock lock(mutex_);
  if (std::ssize(clients_) >= most_connections_ + kSpareConnections) {
    close(socket);
    return;
  }
  const bool admitted = admitted_ < most_connections_;
  try {
    std::thread(&Listener::Serve, this, socket, admitted).detach();
  } catch (const std::system_error&) {
    close(socket);
    return;
  }
  clients_.insert(socket);
  if (admitted) ++admitted_;
}

void Listener::Serve(int socket, bool admitted) {
  const int on = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  WatchForSilentPeer(socket);
  {
    Connection connection(socket);
    try {
      handler_(connection, admitted);
    } catch (const std::exception&) {
      // One client's failure ends only its own connection.
    }
    // Its place is free by the time that it sees the connection close.
    const std::scoped_lock lock(mutex_);
    if (admitted) --admitted_;
  }
  const std::scoped_lock lock(mutex_);
  clients_.erase(socket);
  close(socket);
  left_.notify_all();
}

}  // namespace tarn
