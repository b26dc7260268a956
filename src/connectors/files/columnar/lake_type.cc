#include "connectors/files/columnar/lake_type.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <span>
#include <string>

#include "base/calendar.h"
#include "base/error.h"
#include "base/utf8.h"
#include "lake/arrow_types.h"

namespace tarn::files {
namespace {

// Fields keep their own names unless `names` gives others.
std::optional<DataType> Nested(TypeId id, const arrow::FieldVector& fields,
                               const std::vector<std::string>& names = {}) {
  DataType type = {.id = id};
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::optional<DataType> child = LakeType(*fields[i]->type());
    if (!child) return std::nullopt;
    type.children.push_back({.name = names.empty() ? fields[i]->name() : names[i], .type = *child});
  }
  return fields.empty() ? std::nullopt : std::optional(type);
}

DataType WithTimesAsNumbers(DataType type) {
  if (type.id == TypeId::kTime) type.id = TypeId::kInt64;
  for (Column& child : type.children) child.type = WithTimesAsNumbers(child.type);
  return type;
}

void CheckTimes(const arrow::ArrayData& data) {
  for (const auto& child : data.child_data) CheckTimes(*child);
  for (int64_t row = 0; data.type->id() == arrow::Type::TIME64 && row < data.length; ++row) {
    if (data.IsValid(row) && data.GetValues<uint64_t>(1)[row] > uint64_t{kMicrosPerDay})
      throw Error(ErrorKind::kData, "a time is not between 00:00 and 24:00");
  }
}

// Arrow checks value by value, which takes several times as long as all their bytes at once.
bool IsPlainlyText(const arrow::Array& values) {
  if (values.type_id() != arrow::Type::STRING || values.length() == 0) return false;
  if (!Unwrap(values.View(arrow::binary()))->ValidateFull().ok()) return false;
  const auto& texts = static_cast<const arrow::StringArray&>(values);
  const std::span offsets(texts.raw_value_offsets(), texts.length());
  const int32_t end = texts.value_offset(texts.length());
  const auto* const bytes = reinterpret_cast<const char*>(texts.raw_data());
  const auto splits_character = [&](int32_t at) {
    return at < end && IsContinuationByte(bytes[at]);
  };
  return IsUtf8({bytes + offsets[0], bytes + end}) &&
         std::ranges::none_of(offsets, splits_character);
}

}  // namespace

// PostgreSQL and DuckDB have the time 24:00, which Arrow's own check refuses.
void CheckValues(const arrow::Array& values, const DataType& type) {
  if (IsPlainlyText(values)) return;
  const DataType plain = WithTimesAsNumbers(type);
  if (plain == type) return Check(values.ValidateFull());
  Check(Unwrap(values.View(ArrowType(plain)))->ValidateFull());
  CheckTimes(*values.data());
}

std::string UnitsOf(const arrow::DataType& type) {
  std::string units = type.id() == arrow::Type::DURATION ? type.ToString() : "";
  for (const auto& field : type.fields()) units += UnitsOf(*field->type());
  return units;
}

std::optional<DataType> LakeType(const arrow::DataType& type) {
  using arrow::Type;
  using enum TypeId;
  constexpr int kMostDigits = 38;
  const Type::type id = type.id();
  if (id == Type::EXTENSION) {
    const auto& extension = static_cast<const arrow::ExtensionType&>(type);
    if (extension.extension_name() == "arrow.uuid") return DataType{kUuid};
    if (extension.extension_name() == "arrow.json") return DataType{kJson};
    return LakeType(*extension.storage_type());
  }
  if (id == Type::DICTIONARY)
    return LakeType(*static_cast<const arrow::DictionaryType&>(type).value_type());
  if (id == Type::MAP) return Nested(kMap, type.field(0)->type()->fields(), {"key", "value"});
  if (arrow::is_list(id)) return Nested(kList, type.fields(), {"element"});
  if (id == Type::STRUCT) return Nested(kStruct, type.fields());
  if (arrow::is_decimal(id)) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(type);
    if (decimal.precision() > kMostDigits || decimal.scale() < 0) return DataType{kText};
    return DataType{.id = kDecimal, .precision = decimal.precision(), .scale = decimal.scale()};
  }
  if (id == Type::TIMESTAMP) {
    const bool zoned = !static_cast<const arrow::TimestampType&>(type).timezone().empty();
    return DataType{zoned ? kTimestampTz : kTimestamp};
  }
  if (arrow::is_date(id)) return DataType{kDate};
  if (arrow::is_time(id)) return DataType{kTime};
  if (arrow::is_string(id) || id == Type::STRING_VIEW) return DataType{kText};
  if (arrow::is_binary(id) || id == Type::BINARY_VIEW || id == Type::FIXED_SIZE_BINARY)
    return DataType{kBlob};
  // These three are as DuckDB reads them from Parquet.
  if (id == Type::HALF_FLOAT) return DataType{kFloat};
  if (id == Type::DURATION) return DataType{kInt64};
  if (id == Type::NA) return DataType{kInt32};
  for (const TypeId plain : {kBoolean, kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32,
                             kUInt64, kFloat, kDouble}) {
    if (ArrowType({plain})->id() == id) return DataType{plain};
  }
  return std::nullopt;
}

}  // namespace tarn::files
