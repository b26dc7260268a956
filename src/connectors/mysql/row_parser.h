#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mysql/columns.h"
#include "connectors/mysql/connection.h"
#include "connectors/values/row_block.h"

namespace tarn::mysql {

// A row's *text* is what its checksum covers. It has every value exactly, each parted by a
// comma: NULL as N, a float as the bytes of a POINT, other numbers and times as the server spells
// them, and strings as their length, a comma and their bytes. This is SQL for it.
std::string RowTextSql(std::span<const Fetch> fetches);

// Reads the rows of one result. For one thread.
class RowParser {
 public:
  // A fetch for each field.
  RowParser(std::span<const Field> fields, std::span<const Fetch> fetches);

  // The most that a row's text can take.
  size_t TextRoom(std::string_view row) const { return row.size() + (kMostGrowth * slots_.size()); }

  // Writes the text of `row` to `room` and returns it, and sets a value for each field. Values
  // point into `room`. Throws kSource if the row is malformed.
  std::string_view Parse(std::string_view row, char* room, Value* values);

  // A field of the last row as its text has it, without a string's length.
  std::string_view TextOf(size_t field) const { return slots_[field].text; }

  // How many of a field's values became NULL for being a zero date.
  int64_t zero_dates(size_t field) const { return slots_[field].zero_dates; }

 private:
  static constexpr size_t kMostGrowth = 48;

  struct Slot {
    Wire wire;
    Form form;
    bool is_unsigned;
    int width;
    int decimals;
    std::string_view text;
    int64_t zero_dates = 0;
  };
  class Cursor;

  static Value ParseInteger(const Slot& slot, Cursor& cursor);
  static Value ParseReal(const Slot& slot, Cursor& cursor);
  static Value ParseDate(Slot& slot, Cursor& cursor);
  static Value ParseDuration(const Slot& slot, Cursor& cursor);
  static Value ParseBytes(const Slot& slot, Cursor& cursor);

  std::vector<Slot> slots_;
};

}  // namespace tarn::mysql
