#pragma once

#include <chrono>

namespace tarn {

// From here on SIGINT and SIGTERM only raise a flag, so that work stops where it can clean up.
// A second signal while the flag is up ends the process.
void CatchInterrupts();

// Any thread may call these.
bool Interrupted();
void ThrowIfInterrupted();
void ClearInterrupt();

// Returns early, with false, on an interrupt.
bool SleepUnlessInterrupted(std::chrono::microseconds length);

}  // namespace tarn
