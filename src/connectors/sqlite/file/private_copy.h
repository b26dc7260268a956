#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/file.h"
#include "base/sqlite.h"

namespace tarn::sqlite {

// A copy of a database file in this user's private folder. It has no name there, so it vanishes
// with the process however that ends.
class PrivateCopy {
 public:
  explicit PrivateCopy(int threads);

  // Hashes `original` and copies the blocks that differ from the copy's. A call without a lock
  // does the bulk of the work; one more under a lock makes the copy exact, and takes little longer
  // than the hashing.
  void CatchUp(const File& original);

  const File& file() const { return file_; }
  // It must not be used before the copy is exact.
  const SqliteConnection& db() const { return *db_; }

 private:
  int threads_;
  File file_;
  std::unique_ptr<SqliteConnection> db_;
  std::vector<uint64_t> block_hashes_;
};

}  // namespace tarn::sqlite
