#include "base/socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "base/interrupt.h"

namespace tarn {

bool WaitForSocket(int socket, bool to_read, int milliseconds) {
  // A signal wakes only one thread, so each looks at the flag this often.
  constexpr int64_t kStep = 100;
  pollfd wanted = {.fd = socket, .events = static_cast<int16_t>(to_read ? POLLIN : POLLOUT)};
  for (int64_t left = milliseconds > 0 ? milliseconds : INT64_MAX; left > 0 && !Interrupted();
       left -= kStep) {
    const int ready = poll(&wanted, 1, static_cast<int>(std::min(left, kStep)));
    if (ready > 0 || (ready < 0 && errno != EINTR)) return ready > 0;
  }
  return false;
}

void LetSignalsEndReads(int socket) {
  // Linux restarts no call that has a time limit, however long.
  const timeval week = {.tv_sec = 604'800};
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &week, sizeof week);
}

void WatchForSilentPeer(int socket) {
  const int on = 1;
  setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  for (const auto& [option, value] : {std::pair(TCP_KEEPIDLE, 30),
                                      {TCP_KEEPINTVL, 10},
                                      {TCP_KEEPCNT, 3},
                                      {TCP_USER_TIMEOUT, 60'000}}) {
    setsockopt(socket, IPPROTO_TCP, option, &value, sizeof value);
  }
}

}  // namespace tarn
