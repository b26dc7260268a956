#pragma once

#include <cstdint>
#include <functional>

namespace tarn {

// Starts a thread, if the host allows one, that watches the process's memory for as long as that
// lives. Near the limit it has malloc give back what is freed, which is slower. It calls
// `on_overrun`, if there is one, past MostOwnBytes of `limit`: some work, such as a library's on a
// long value, can be neither counted nor cut.
void GuardMemory(int64_t limit, std::function<void()> on_overrun);

}  // namespace tarn
