#include "sync/source_pool.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <cstring>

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

void WaitToRetry(const Error& error, int retries_so_far) {
  int most_retries = 9;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): tarn never changes its environment.
  if (const char* text = std::getenv("TARN_RETRIES"))
    std::from_chars(text, text + std::strlen(text), most_retries);
  if (retries_so_far >= most_retries) {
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
