#pragma once

#include <thread>

namespace tarn {

// A signal reaches one thread. This passes it on to another, to end a read that it waits in.
void PassOnInterrupt(std::jthread& thread);

}  // namespace tarn
