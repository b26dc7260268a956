#pragma once

#include <list>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

#include "sql/answer_store.h"

namespace tarn {

// A cache's records in memory, up to `capacity` bytes.
class MemoryStore : public AnswerStore {
 public:
  explicit MemoryStore(size_t capacity) : capacity_(capacity) {}

  std::string Load(const std::string& key) override;
  void Save(const std::string& key, std::string record) override;
  void Remove(const std::string& key) override;
  void PurgeErased(const Catalog& catalog) override;

  size_t bytes() const;

 private:
  using Records = std::list<std::pair<std::string, std::string>>;

  void Drop(const std::string& key);

  const size_t capacity_;
  mutable std::mutex mutex_;
  Records records_;  // The one that was used last comes first.
  std::unordered_map<std::string, Records::iterator> by_key_;
  size_t bytes_ = 0;
  int64_t erase_count_ = 0;
};

}  // namespace tarn
