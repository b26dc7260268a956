#pragma once

#include <cstddef>
#include <functional>

namespace tarn {

// Calls `work(index, worker)` for each index below `count`, starting them in order, on at most
// `threads` threads of which the caller's is one. `worker` is below `threads` and names the
// thread. After an exception or an interrupt no further call starts; once all have ended, the
// exception of the lowest index is thrown.
void ParallelFor(size_t count, int threads, const std::function<void(size_t, int)>& work);

}  // namespace tarn
