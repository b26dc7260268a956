#pragma once

#include <arrow/c/abi.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/scalar_text.h"

namespace tarn {

// Spells the values of one Arrow type that DuckDB exports, exactly. A result's schema gives a
// printer with a child per column. Any thread may call it.
class ValuePrinter {
 public:
  // JSON takes the text of those up to kFloat as it is, and quotes the text of those up to kEnum.
  enum class Kind : uint8_t {
    kNull,
    kBoolean,
    kSigned,
    kUnsigned,
    kDecimal,
    kBignum,
    kFloat,
    kDate,
    kTime,
    kTimeWithZone,
    kTimestamp,
    kInterval,
    kUuid,
    kBits,
    kText,
    kBlob,
    kEnum,
    kJson,
    kList,
    kMap,
    kStruct,
    kUnion,
  };

  // Throws kQuery for a type that it cannot spell. Keeps no reference to `schema`.
  explicit ValuePrinter(const ArrowSchema& schema);

  const std::string& name() const { return name_; }
  const std::vector<ValuePrinter>& children() const { return children_; }
  bool IsNumber() const { return kind_ >= Kind::kSigned && kind_ <= Kind::kFloat; }

  bool IsNull(const ArrowArray& array, int64_t row) const;
  // As a cast to VARCHAR would, but nested values are JSON. REQUIRES: the value is not NULL.
  void AppendText(const ArrowArray& array, int64_t row, std::string& out) const;
  std::optional<std::string> Text(const ArrowArray& array, int64_t row) const;
  // Numbers keep every digit. NaN and the infinities, which JSON lacks, are strings.
  void AppendJson(const ArrowArray& array, int64_t row, std::string& out) const;

  // For a writer of another format.
  Kind kind() const { return kind_; }
  int width() const { return width_; }
  int precision() const { return precision_; }  // 0 unless it is a DECIMAL.
  int scale() const { return scale_; }
  int64_t ticks_per_second() const { return ticks_per_second_; }
  bool has_zone() const { return has_zone_; }
  // Where a value's bytes or elements start and end.
  std::pair<int64_t, int64_t> Extent(const ArrowArray& array, int64_t row) const;
  std::string_view Bytes(const ArrowArray& array, int64_t row) const;
  // The bytes of a value of fixed width, as a number.
  Int128 Integer(const ArrowArray& array, int64_t row) const;

 private:
  void ReadFormat(std::string_view format);
  void ReadExtension(std::string_view metadata);
  void AppendNested(const ArrowArray& array, int64_t row, std::string& out) const;

  std::string name_;
  std::string json_key_;  // The name, unique among its siblings, quoted and with its colon.
  Kind kind_ = Kind::kNull;
  int width_ = 0;  // Bytes in a value or elements in an array; 0 where offsets or bits are used.
  bool large_offsets_ = false;
  int precision_ = 0;
  int scale_ = 0;
  int64_t ticks_per_second_ = 1;
  bool has_zone_ = false;
  std::vector<ValuePrinter> children_;  // An enum's one child prints its labels.
};

}  // namespace tarn
