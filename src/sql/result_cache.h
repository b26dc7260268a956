#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "sql/answer_store.h"

namespace tarn {

// One place in a cache of printed answers. It needs no DuckDB. A cache that cannot be read or
// written costs time, and is no error.
class CachedAnswer {
 public:
  static constexpr size_t kLargestAnswer = size_t{8} << 20;

  // Reads the place for `request`, which holds all that the answer depends on but the lake.
  // REQUIRES: the catalog that the other calls get is opened after this.
  CachedAnswer(AnswerStore& store, const LakePaths& lake, std::string_view request);

  // Whether answer() is right because the catalog has not been written since it was stored.
  bool IsFresh() const { return fresh_; }
  // Whether it is right because its tables are the same at `snapshot`. If so it becomes fresh.
  bool Revalidate(const Catalog& catalog, int64_t snapshot) const;
  std::string_view answer() const { return answer_; }

  // `erase_count` is the catalog's from before the query ran.
  void Store(const Catalog& catalog, int64_t erase_count, std::span<const TableVersion> tables,
             std::string_view answer) const;

 private:
  void Read();

  AnswerStore* store_;
  std::string stamp_;  // Of the catalog's file. Empty if the cache cannot be used.
  std::string key_;
  bool fresh_ = false;
  std::vector<std::string> inputs_;  // The lake's identity, then each table's name and tag.
  std::string answer_;
};

// Changes with each write to the lake's catalog. Throws kIo if there is none.
std::string CatalogStamp(const LakePaths& lake);

}  // namespace tarn
