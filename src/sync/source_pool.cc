#include "sync/source_pool.h"

#include "connectors/registry.h"

namespace tarn {

std::shared_ptr<Source> SourcePool::Open(const std::string& address) {
  // Each may take several descriptors.
  constexpr size_t kMostOpen = 24;
  if (const auto found = open_.find(address); found != open_.end()) return found->second;
  std::shared_ptr<Source> source = OpenSource(address, resources_);
  if (open_.size() < kMostOpen) open_.emplace(address, source);
  return source;
}

}  // namespace tarn
