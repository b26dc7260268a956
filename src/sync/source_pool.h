#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/resources.h"
#include "connectors/change_log.h"
#include "connectors/credentials.h"
#include "connectors/source.h"

namespace tarn {

// Keeps sources open for one round of syncing, so that their tables come from one state.
class SourcePool {
 public:
  explicit SourcePool(const Resources& resources) : resources_(resources) {}

  // Throws kSource. Past a few dozen, a source closes again once its caller lets go.
  std::shared_ptr<Source> Open(const std::string& address, const PasswordPlace& password);

  // A lake's log in that database. It lasts as long as the pool.
  ChangeLog& Log(const std::string& address, const PasswordPlace& password,
                 const std::string& lake_uuid);
  // Those asked for so far, by address.
  const std::map<std::string, std::unique_ptr<ChangeLog>>& logs() const { return logs_; }

 private:
  Resources resources_;
  std::map<std::string, std::shared_ptr<Source>> open_;
  std::map<std::string, std::unique_ptr<ChangeLog>> logs_;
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
