#pragma once

// What a process needs that runs many jobs side by side, and for a long time.
namespace tarn {

// While it lives, its own thread and those of its ParallelFor hear of no interrupt, and so can
// finish their work. The other threads go on stopping, and a second signal still ends the process.
class InterruptShield {
 public:
  InterruptShield();
  InterruptShield(const InterruptShield&) = delete;
  InterruptShield& operator=(const InterruptShield&) = delete;
  ~InterruptShield();

  // Of the calling thread.
  static bool IsUp();
  static bool HidesInterrupt();
};

// From here on SIGHUP only raises a flag, which TakeHangUp lowers and returns.
void CatchHangUps();
bool TakeHangUp();

// Holds the calling thread, and all that it starts, to `count` of the cores that it may use.
void KeepToCores(int count);

// Lets the process open as many files and sockets as its hard limit allows.
void RaiseOpenFileLimit();

}  // namespace tarn
