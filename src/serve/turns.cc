#include "serve/turns.h"

#include <chrono>

namespace tarn {

bool Turns::Take(const std::function<bool()>& give_up) {
  std::unique_lock lock(mutex_);
  if (free_ > 0) {
    --free_;
    return true;
  }
  Waiter waiter;
  line_.push_back(&waiter);
  while (!waiter.has_turn && !give_up()) waiter.wake.wait_for(lock, std::chrono::milliseconds(50));
  line_.remove(&waiter);
  return waiter.has_turn;
}

void Turns::GiveBack() {
  const std::scoped_lock lock(mutex_);
  if (line_.empty()) {
    ++free_;
    return;
  }
  line_.front()->has_turn = true;
  line_.front()->wake.notify_one();
  line_.pop_front();
}

}  // namespace tarn
