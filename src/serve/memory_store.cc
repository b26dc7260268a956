#include "serve/memory_store.h"

namespace tarn {
namespace {

constexpr size_t kBytesAroundRecord = 256;

}  // namespace

std::string MemoryStore::Load(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return "";
  records_.splice(records_.begin(), records_, found->second);
  return found->second->second;
}

void MemoryStore::Save(const std::string& key, std::string record) {
  record.shrink_to_fit();
  const std::scoped_lock lock(mutex_);
  Drop(key);
  bytes_ += record.size() + kBytesAroundRecord;
  by_key_[key] = records_.emplace(records_.begin(), key, std::move(record));
  while (bytes_ > capacity_) Drop(records_.back().first);
}

void MemoryStore::Remove(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  Drop(key);
}

void MemoryStore::PurgeErased(const Catalog& catalog) {
  const int64_t count = catalog.EraseCount();
  const std::scoped_lock lock(mutex_);
  if (std::exchange(erase_count_, count) == count) return;
  while (!records_.empty()) Drop(records_.back().first);
}

size_t MemoryStore::bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

void MemoryStore::Drop(const std::string& key) {
  const auto entry = by_key_.extract(key);
  if (!entry) return;
  bytes_ -= entry.mapped()->second.size() + kBytesAroundRecord;
  records_.erase(entry.mapped());
}

}  // namespace tarn
