#pragma once

#include <cstdint>
#include <string_view>

#include "base/sqlite.h"
#include "connectors/sqlite/load/cells.h"

namespace tarn::sqlite {

// A virtual table that shows one batch at a time. An INSERT that selects from it runs about twice
// as fast as one that is bound and stepped for each row. Only that INSERT may read it, and only
// while this object lasts.
class BatchTable {
 public:
  static constexpr std::string_view kName = "tarn_rows";

  BatchTable(const SqliteConnection& connection, size_t columns);
  BatchTable(const BatchTable&) = delete;
  BatchTable& operator=(const BatchTable&) = delete;
  ~BatchTable() = default;

  // Runs `insert` over `cells`.
  void Insert(SqliteStatement& insert, const Cells& cells);

  // The row at which Insert failed, as LoadBatch::first_row counts; 0 if that is not known.
  int64_t failed_row() const { return row_ < rows_ ? first_row_ + row_ : 0; }

 private:
  struct Module;

  size_t columns_;
  const Value* values_ = nullptr;  // Of the present row.
  int64_t first_row_ = 0;
  int64_t rows_ = 0;
  int64_t row_ = 0;
};

}  // namespace tarn::sqlite
