#include "lake/convert.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/scalar.h>
#include <fmt/format.h>

#include "base/error.h"
#include "lake/arrow_types.h"

namespace tarn {
namespace {

// Null unless the way back gives the same values.
std::shared_ptr<arrow::Array> TryConvert(const arrow::Array& values,
                                         const std::shared_ptr<arrow::DataType>& type) {
  if (values.null_count() == values.length())
    return Unwrap(arrow::MakeArrayOfNull(type, values.length()));
  // The way back is the test, so that a value which a double happens to hold is not refused.
  arrow::compute::CastOptions options = arrow::compute::CastOptions::Safe();
  options.allow_float_truncate = arrow::is_floating(type->id());
  const auto converted = arrow::compute::Cast(values, type, options);
  if (!converted.ok()) return nullptr;
  const auto back = arrow::compute::Cast(**converted, values.type());
  const bool same = back.ok() && values.Equals(**back, arrow::EqualOptions().nans_equal(true));
  return same ? *converted : nullptr;
}

}  // namespace

std::shared_ptr<arrow::Array> ConvertExactly(const std::shared_ptr<arrow::Array>& values,
                                             const Column& column) {
  const std::shared_ptr<arrow::DataType> type = ArrowType(column.type);
  if (values->type()->Equals(type)) return values;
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
