#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "connectors/values/row_block.h"

namespace tarn::files {

struct Punctuation {
  char separator = ',';
  char quote = '"';     // NUL for none.
  bool spaced = false;  // Spaces follow each separator.
};

// The length of the whole records that `text` starts with.
size_t WholeRecords(std::string_view text, const Punctuation& punctuation);

// Splits the text of a Chunk as RFC 4180 says, but with any line ends. A quote within a field that
// does not start with one is an ordinary character.
class Records {
 public:
  Records(std::string_view text, int64_t first_line, const Punctuation& punctuation);

  // Returns false at the end, and at a record whose quotes do not close where a field ends. After
  // that nobody can tell where rows begin.
  bool Next(Arena& arena);
  bool broken() const { return broken_; }

  // An empty field is NULL unless it is quoted. The bytes are in the text or in the arena.
  std::span<Value> fields() { return {fields_.data(), count_}; }
  bool IsBlank() const;
  // Whether only blank records follow.
  bool IsLast() const;
  int64_t line() const { return line_; }
  std::string_view rest() const { return {at_, end_}; }

 private:
  bool TakeQuoted(Value& field, Arena& arena);

  const char* at_;
  const char* end_;
  Punctuation punctuation_;
  int64_t line_ = 0;
  int64_t next_line_;
  bool broken_ = false;
  std::vector<Value> fields_;
  size_t count_ = 0;
};

bool IsBlank(const Value& field);

}  // namespace tarn::files
