#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

namespace tarn {

// Lets a few threads go on at a time, in the order that they came. Any thread may call it.
class Turns {
 public:
  explicit Turns(int count) : free_(count) {}

  // Waits for a turn. Returns false, without one, if `give_up` says so first.
  bool Take(const std::function<bool()>& give_up);
  void GiveBack();

 private:
  struct Waiter {
    std::condition_variable wake;
    bool has_turn = false;
  };

  std::mutex mutex_;
  int free_;
  std::list<Waiter*> line_;
};

}  // namespace tarn
