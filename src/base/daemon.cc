// InterruptShield is in interrupt.cc, beside the flag that it hides.

#include "base/daemon.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <csignal>

namespace tarn {
namespace {

std::atomic<bool> hung_up;

}  // namespace

void CatchHangUps() {
  struct sigaction action = {};
  action.sa_handler = [](int) { hung_up = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGHUP, &action, nullptr);
}

bool TakeHangUp() { return hung_up.exchange(false); }

void KeepToCores(int count) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  // From the core that Linux chose, so that two servers do not both take the first ones.
  const int first = std::max(sched_getcpu(), 0);
  cpu_set_t chosen;
  CPU_ZERO(&chosen);
  for (int i = 0; i < CPU_SETSIZE && CPU_COUNT(&chosen) < count; ++i) {
    const int core = (first + i) % CPU_SETSIZE;
    if (CPU_ISSET(core, &allowed)) CPU_SET(core, &chosen);
  }
  sched_setaffinity(0, sizeof chosen, &chosen);
}

void RaiseOpenFileLimit() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace tarn
