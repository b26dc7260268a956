#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "catalog/catalog.h"

namespace tarn {

// One place in this user's private cache of printed answers, which drops those that were used
// least lately. It needs no DuckDB, and any number of processes may share it. A cache that cannot
// be read or written costs time, and is no error.
class CachedAnswer {
 public:
  static constexpr size_t kLargestAnswer = size_t{8} << 20;

  // `request` holds all that the answer depends on, but for the lake and its tables. It calls
  // PurgeErasedAnswers first.
  CachedAnswer(const Catalog& catalog, std::string_view request);

  // The answer, if each table that it came from is the same at `snapshot`.
  std::optional<std::string> Load(int64_t snapshot) const;
  void Store(std::span<const TableVersion> tables, std::string_view answer) const;

 private:
  const Catalog* catalog_;
  int64_t erase_count_;
  std::string folder_;
  std::string name_;
};

// Removes this user's answers from a lake if rows were erased from it since the last call.
void PurgeErasedAnswers(const Catalog& catalog);

}  // namespace tarn
