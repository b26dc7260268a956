#pragma once

#include <cstdint>
#include <string>

#include "connectors/sqlite/scan/btree.h"

namespace tarn::sqlite {

// Follows the chains of pages that hold the ends of long records. For one thread.
class OverflowReader {
 public:
  explicit OverflowReader(const PageFile& file) : file_(&file) {}

  // Folds the bytes of `cell` that are not on its page into `hash`. Unless `record` is null, it
  // gets the whole record.
  void Read(const Cell& cell, uint64_t& hash, char* record);

 private:
  const char* Page(PageNumber number);

  const PageFile* file_;
  std::string window_;
  PageNumber first_ = 0;  // The window has `count_` pages from here on.
  uint32_t count_ = 0;
};

}  // namespace tarn::sqlite
