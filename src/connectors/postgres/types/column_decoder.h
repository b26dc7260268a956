#pragma once

#include <optional>
#include <string_view>

#include "base/utf8.h"
#include "connectors/postgres/types/binary_form.h"
#include "connectors/postgres/types/columns.h"
#include "connectors/postgres/types/text_form.h"
#include "connectors/values/array_builder.h"

namespace tarn::postgres {

// Turns one column's values into Arrow's. For one thread.
class ColumnDecoder {
 public:
  ColumnDecoder(const ColumnPlan& plan, const ColumnPlans& plans);

  // Takes the next field of a row. Returns false if the column's type cannot hold its value
  // exactly; the array must then be truncated.
  bool AddFrom(std::string_view& fields) {
    // TakeValue's optional would pass through memory, which costs more than all the rest.
    const auto size = Take<int32_t>(fields);
    if (size < 0) {
      array_.AddNull();
      return true;
    }
    const std::string_view value = TakeBytes(fields, size);
    if (binary_ && !is_list_) [[likely]]
      return AddBinary(value, array_);
    return is_list_ ? AddList(value) : AddText(value, array_);
  }

  ArrayBuilder& array() { return array_; }
  const OutcomeCounts& counts() const { return counts_; }

 private:
  // The commonest types are inline.
  bool AddBinary(std::string_view bytes, ArrayBuilder& array) {
    if (wire_ == Wire::kText) {
      array.AddBytes(bytes);
      return !check_utf8_ || IsUtf8(bytes);
    }
    if (wire_ == Wire::kInt4 || wire_ == Wire::kFloat4) {
      array.Add(Take<uint32_t>(bytes));
    } else if (wire_ == Wire::kInt8 || wire_ == Wire::kFloat8) {
      array.Add(Take<uint64_t>(bytes));
    } else {
      return AddOtherBinary(bytes, array);
    }
    return true;
  }
  bool AddOtherBinary(std::string_view bytes, ArrayBuilder& array);
  bool AddList(std::string_view value);
  bool AddText(std::string_view text, ArrayBuilder& array);
  bool AddFloat(std::string_view text, ArrayBuilder& array);
  bool AddTime(const ServerTime& time, ArrayBuilder& array);
  void AddInfinity(bool positive, ArrayBuilder& array);
  bool AddConverted(const Value& value, ArrayBuilder& array);
  const DataType& type() const { return converter_.target().type; }

  Wire wire_;
  bool binary_;
  bool natural_;
  bool is_list_;
  bool check_utf8_;
  char delimiter_;
  ArrayBuilder array_;
  std::optional<TimeZone> zone_;
  Converter converter_;  // To the type of the column, or of its elements.
  OutcomeCounts counts_{};
};

}  // namespace tarn::postgres
