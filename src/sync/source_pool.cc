#include "sync/source_pool.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "base/units.h"
#include "connectors/registry.h"

namespace tarn {

std::shared_ptr<Source> SourcePool::Open(const std::string& address,
                                         const PasswordPlace& password) {
  // Each may take several descriptors.
  constexpr size_t kMostOpen = 24;
  if (const auto found = open_.find(address); found != open_.end()) return found->second;
  std::shared_ptr<Source> source = OpenSource(address, resources_, password);
  if (open_.size() < kMostOpen) open_.emplace(address, source);
  return source;
}

namespace {

// The other tables of a server that stays away need not wait as long again.
class LastGivenUp {
 public:
  bool Is(const Error& error) {
    const std::scoped_lock lock(mutex_);
    return message_ == error.what() && Clock::now() - time_ < std::chrono::minutes(1);
  }

  void Set(const Error& error) {
    const std::scoped_lock lock(mutex_);
    message_ = error.what();
    time_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;
  std::mutex mutex_;
  std::string message_;
  Clock::time_point time_;
};

}  // namespace

void WaitToRetry(const Error& error, int retries_so_far) {
  static LastGivenUp last_given_up;
  int most_retries = 9;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): tarn never changes its environment.
  if (const char* text = std::getenv("TARN_RETRIES"))
    std::from_chars(text, text + std::strlen(text), most_retries);
  if (retries_so_far >= most_retries || last_given_up.Is(error)) {
    last_given_up.Set(error);
    throw Error(ErrorKind::kSource, fmt::format("{} (gave up after {})", error.what(),
                                                FormatCount(retries_so_far + 1, "attempt")))
        .WithHint(error.hint().empty() ? "check the server and the network, then run it again"
                                       : error.hint());
  }
  SleepUnlessInterrupted(std::chrono::milliseconds(250 << std::min(retries_so_far, 8)));
  ThrowIfInterrupted();
}

ChangeLog& SourcePool::Log(const std::string& address, const PasswordPlace& password,
                           const std::string& lake_uuid) {
  if (!logs_.contains(address))
    logs_.emplace(address, Open(address, password)->OpenLog(LogName(lake_uuid, address)));
  return *logs_.at(address);
}

}  // namespace tarn
