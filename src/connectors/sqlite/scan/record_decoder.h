#pragma once

#include <string_view>
#include <vector>

#include "connectors/sqlite/relation.h"
#include "connectors/values/row_block.h"

namespace tarn::sqlite {

// Reads a stored table's records to the values that libsqlite would give. Any thread may call.
class RecordDecoder {
 public:
  // REQUIRES: every column has a field.
  RecordDecoder(const Relation& relation, TextEncoding encoding);

  // An empty block whose slots are the fields of a record.
  RowBlock MakeBlock() const { return {missing_.size(), column_slots_}; }

  // Fills a row's slots, which then point into `record`. Returns false if it is malformed.
  // REQUIRES: kPadding bytes after `record` can be read.
  bool Decode(std::string_view record, Value* slots, Arena& arena) const;

  // Must follow the last row of a block.
  void Finish(RowBlock& block) const;

 private:
  TextEncoding encoding_;
  std::vector<size_t> column_slots_;
  std::vector<size_t> real_slots_;
  std::vector<Value> missing_;  // For each field up to the last one wanted, if a record lacks it.
  Arena missing_bytes_;
};

}  // namespace tarn::sqlite
