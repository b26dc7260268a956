#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/stash.h"
#include "lake/rows.h"

namespace tarn {

// Neighbouring rows of a file that move to one position, or without one are removed.
struct RowEdit {
  int64_t first = 0;
  int64_t count = 0;
  std::optional<Position> position;

  int64_t end() const { return first + count; }
};

// The edits of one file. However many they are, they take little memory.
class RowEdits {
 public:
  // REQUIRES: its rows come after those so far.
  void Add(const RowEdit& edit);
  void Add(const RowEdits& later);

  bool empty() const { return last_.count == 0; }
  int64_t removed_rows() const { return removed_rows_; }

  // Goes through edits that outlive it and stay as they are. Several may do so at once.
  class Reader {
   public:
    explicit Reader(const RowEdits& edits) : edits_(&edits) {}

    // The edit of that row or else the next one, if any. It is good until the next call.
    // REQUIRES: the row is not below that of the call before.
    const RowEdit* From(int64_t row);

   private:
    const RowEdits* edits_;
    std::vector<RowEdit> loaded_;
    size_t next_ = 0;
    bool has_last_ = false;
  };

 private:
  struct Block {
    Stash bytes;
    int64_t end = 0;  // Of its last edit.
  };

  void EncodeLast();

  std::vector<Block> blocks_;
  std::string open_block_;
  int64_t open_end_ = 0;  // Of the last edit in `open_block_`.
  RowEdit last_;          // It may still grow.
  int64_t removed_rows_ = 0;
};

}  // namespace tarn
