#include "base/interrupt.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include "base/daemon.h"
#include "base/error.h"

namespace tarn {
namespace {

std::atomic<bool> interrupted;
thread_local int shields = 0;

void OnSignal(int number) {
  if (interrupted.exchange(true)) {
    (void)std::signal(number, SIG_DFL);
    (void)std::raise(number);
  }
}

}  // namespace

void CatchInterrupts() {
  struct sigaction action = {};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool Interrupted() { return interrupted.load(std::memory_order_relaxed) && shields == 0; }

InterruptShield::InterruptShield() { ++shields; }
InterruptShield::~InterruptShield() { --shields; }
bool InterruptShield::IsUp() { return shields > 0; }
bool InterruptShield::HidesInterrupt() { return IsUp() && interrupted; }

void ThrowIfInterrupted() {
  if (Interrupted()) throw Error(ErrorKind::kInterrupted, "interrupted");
}

void ClearInterrupt() { interrupted = false; }

bool SleepUnlessInterrupted(std::chrono::microseconds length) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + length;
  while (!Interrupted() && Clock::now() < end) {
    std::this_thread::sleep_until(std::min(end, Clock::now() + std::chrono::milliseconds(20)));
  }
  return !Interrupted();
}

}  // namespace tarn
