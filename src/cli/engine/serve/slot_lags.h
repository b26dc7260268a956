#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "cli/invocation.h"

namespace tarn {

// Asks the sources for their slots' lags now and then, on a thread of its own, so that a status
// neither loads a database nor waits for one that is down. Any thread may call it.
class SlotLags {
 public:
  SlotLags(const LakePaths& lake, const Resources& resources);

  // The latest answer, if there has been one; else it has the sources asked at once. Throws the
  // latest failure.
  std::optional<int64_t> Of(const std::string& table) const;

 private:
  struct Lag {
    std::optional<int64_t> bytes;
    std::optional<Error> error;
  };

  void Refresh(const LakePaths& lake, const Resources& resources);

  mutable std::mutex mutex_;
  mutable std::condition_variable_any wake_;
  mutable bool has_new_table_ = false;
  std::map<std::string, Lag> by_table_;
  std::jthread asker_;
};

}  // namespace tarn
