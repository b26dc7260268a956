#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/interrupt.h"
#include "base/resources.h"
#include "connectors/source.h"

namespace tarn {

// Keeps sources open for one round of syncing, so that their tables come from one state.
class SourcePool {
 public:
  explicit SourcePool(const Resources& resources) : resources_(resources) {}

  // Throws kSource. Past a few dozen, a source closes again once its caller lets go.
  std::shared_ptr<Source> Open(const std::string& address);

 private:
  Resources resources_;
  std::map<std::string, std::shared_ptr<Source>> open_;
};

// Repeats `attempt`, which opens its table itself, for as long as the source takes its state back.
template <typename Attempt>
auto RetryLostState(Attempt attempt) {
  for (;;) {
    try {
      return attempt();
    } catch (const StateLost&) {
      ThrowIfInterrupted();
    }
  }
}

}  // namespace tarn
