#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/resources.h"
#include "connectors/credentials.h"
#include "connectors/source.h"

namespace tarn {

// Keeps sources open for one round of syncing, so that their tables come from one state.
class SourcePool {
 public:
  explicit SourcePool(const Resources& resources) : resources_(resources) {}

  // Throws kSource. Past a few dozen, a source closes again once its caller lets go.
  std::shared_ptr<Source> Open(const std::string& address, const PasswordPlace& password);

 private:
  Resources resources_;
  std::map<std::string, std::shared_ptr<Source>> open_;
};

// Waits before the next try after a dropped connection, twice as long each time: 10 tries in two
// minutes, or as many as TARN_RETRIES says. Then it throws `error` as kSource.
void WaitToRetry(const Error& error, int retries_so_far);

// Repeats `attempt`, which opens its table itself, for as long as the source takes its state back,
// and a few times if its connection drops.
template <typename Attempt>
auto RetryLostState(Attempt attempt) {
  for (int retries = 0;;) {
    try {
      return attempt();
    } catch (const StateLost&) {
      ThrowIfInterrupted();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kDropped) throw;
      WaitToRetry(error, retries++);
    }
  }
}

}  // namespace tarn
