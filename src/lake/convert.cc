#include "lake/convert.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/scalar.h>
#include <arrow/util/bitmap_ops.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "lake/arrow_types.h"

namespace tarn {
namespace {

// Null unless the way back gives the same values.
std::shared_ptr<arrow::Array> TryConvert(const arrow::Array& values,
                                         const std::shared_ptr<arrow::DataType>& type) {
  if (values.null_count() == values.length())
    return Unwrap(arrow::MakeArrayOfNull(type, values.length()));
  // A cast would take a number for a count of microseconds or days.
  if (arrow::is_temporal(type->id()) != arrow::is_temporal(values.type_id()) &&
      (arrow::is_numeric(type->id()) || arrow::is_numeric(values.type_id())))
    return nullptr;
  // The way back is the test, so that a value which a double happens to hold is not refused.
  arrow::compute::CastOptions options = arrow::compute::CastOptions::Safe();
  options.allow_float_truncate = arrow::is_floating(type->id());
  const auto converted = arrow::compute::Cast(values, type, options);
  if (!converted.ok()) return nullptr;
  const auto back = arrow::compute::Cast(**converted, values.type());
  const bool same = back.ok() && values.Equals(**back, arrow::EqualOptions().nans_equal(true));
  return same ? *converted : nullptr;
}

// The fields of a struct, or none for texts that all spell an object without fields.
std::optional<arrow::FieldVector> FieldsOf(const arrow::Array& values) {
  if (values.type_id() == arrow::Type::STRUCT) return values.type()->fields();
  if (values.type_id() != arrow::Type::STRING) return std::nullopt;
  for (const std::optional<std::string_view> text :
       static_cast<const arrow::StringArray&>(values)) {
    if (text && *text != "{}") return std::nullopt;
  }
  return arrow::FieldVector();
}

// Matches fields by name, and fills new ones with NULL. Null if a field would be lost.
std::shared_ptr<arrow::Array> ConvertStruct(const arrow::Array& values, const Column& column) {
  const std::optional<arrow::FieldVector> fields = FieldsOf(values);
  if (!fields) return nullptr;
  arrow::ArrayDataVector children;
  size_t matched = 0;
  for (const Column& child : column.type.children) {
    const auto found = std::ranges::find_if(
        *fields, [&](auto& field) { return EqualsIgnoringCase(field->name(), child.name); });
    if (found == fields->end()) {
      children.push_back(
          Unwrap(arrow::MakeArrayOfNull(ArrowType(child.type), values.length()))->data());
      continue;
    }
    const auto& old = static_cast<const arrow::StructArray&>(values).field(found - fields->begin());
    children.push_back(
        ConvertExactly(old, {.name = column.name + "." + child.name, .type = child.type})->data());
    ++matched;
  }
  if (matched < fields->size()) return nullptr;
  std::shared_ptr<arrow::Buffer> validity;
  if (values.null_count() > 0) {
    validity = Unwrap(arrow::internal::CopyBitmap(
        arrow::default_memory_pool(), values.null_bitmap_data(), values.offset(), values.length()));
  }
  return arrow::MakeArray(arrow::ArrayData::Make(ArrowType(column.type), values.length(),
                                                 {validity}, std::move(children),
                                                 values.null_count()));
}

std::shared_ptr<arrow::Array> ConvertList(const arrow::ListArray& lists, const Column& column) {
  const Column element = {.name = column.name, .type = column.type.children[0].type};
  const std::shared_ptr<arrow::ArrayData> data = lists.data()->Copy();
  data->type = ArrowType(column.type);
  data->child_data = {ConvertExactly(lists.values(), element)->data()};
  return arrow::MakeArray(data);
}

}  // namespace

std::shared_ptr<arrow::Array> ConvertExactly(const std::shared_ptr<arrow::Array>& values,
                                             const Column& column) {
  const std::shared_ptr<arrow::DataType> type = ArrowType(column.type);
  if (values->type()->Equals(type)) return values;
  if (column.type.id == TypeId::kList && values->type_id() == arrow::Type::LIST)
    return ConvertList(static_cast<const arrow::ListArray&>(*values), column);
  if (column.type.id == TypeId::kStruct) {
    if (auto converted = ConvertStruct(*values, column)) return converted;
  }
  if (auto converted = TryConvert(*values, type)) return converted;

  std::shared_ptr<arrow::Array> misfits = values;
  while (misfits->length() > 1) {
    const int64_t half = misfits->length() / 2;
    misfits =
        TryConvert(*misfits->Slice(0, half), type) ? misfits->Slice(half) : misfits->Slice(0, half);
  }
  throw Error(ErrorKind::kData,
              fmt::format("column '{}' holds {}, which {} cannot hold exactly", column.name,
                          DescribeValue(*misfits, 0), column.type.SqlName()))
      .WithHint(fmt::format("give it a type that can, such as --type {}=VARCHAR", column.name));
}

std::string DescribeValue(const arrow::Array& values, int64_t row) {
  constexpr size_t kLongest = 100;
  if (values.IsNull(row)) return "NULL";
  return fmt::format("'{:.{}}'", Unwrap(values.GetScalar(row))->ToString(), kLongest);
}

}  // namespace tarn
