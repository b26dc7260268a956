#include "base/thread_interrupt.h"

#include <pthread.h>

#include <csignal>

namespace tarn {

void PassOnInterrupt(std::jthread& thread) {
  // A second SIGTERM would end the process.
  (void)std::signal(SIGURG, [](int) {});
  pthread_kill(thread.native_handle(), SIGURG);
}

}  // namespace tarn
