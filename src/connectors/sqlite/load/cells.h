#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "connectors/target.h"
#include "connectors/values/row_block.h"

// How a query's values are kept in SQLite, whose columns convert what they are given.
namespace tarn::sqlite {

// As LoadTarget's methods of these names.
std::string DeclaredTypeFor(const QueryColumn& column);
ValueForm FormFor(const TargetColumn& target, const QueryColumn& source);

// A batch as the values that SQLite will store.
class Cells {
 public:
  // Throws RefusedValue for one that a column's affinity would change.
  Cells(const LoadPlan& plan, LoadBatch batch);

  int64_t first_row() const { return batch_.first_row; }
  int64_t rows() const { return rows_; }
  const Value* Row(int64_t row) const { return &values_[row * width_]; }

 private:
  void Fill(const LoadedColumn& column, int index);

  LoadBatch batch_;
  int64_t rows_;
  int64_t width_;
  std::vector<Value> values_;
  Arena texts_;
};

}  // namespace tarn::sqlite
