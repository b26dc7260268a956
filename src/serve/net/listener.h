#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>

#include "serve/net/connection.h"
#include "serve/net/endpoint.h"

namespace tarn {

// Accepts the clients of one port, and gives each a thread. Any thread may call it.
class Listener {
 public:
  // Talks to one client, whose connection closes when it returns or throws. A client that is not
  // `admitted` is past the limit, and should be told so at once.
  using Handler = std::function<void(Connection& connection, bool admitted)>;

  // Listens before it returns. Throws kIo if it cannot.
  Listener(const Endpoint& endpoint, int most_connections, Handler handler);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  // Cuts each connection, so that its reads and writes fail, and waits for the handlers.
  ~Listener();

  int port() const { return port_; }
  int connections() const;  // Those that were admitted.

 private:
  bool StartThread();  // REQUIRES: mutex_ is held.
  void Work();
  void Serve(int socket, std::unique_lock<std::mutex>& lock);

  int most_connections_;
  Handler handler_;
  int socket_;
  int port_;
  mutable std::mutex mutex_;
  std::condition_variable ended_;
  std::set<int> clients_;
  int admitted_ = 0;
  int threads_ = 0;
  bool stopping_ = false;
};

}  // namespace tarn
