#include "connectors/postgres/load/row_encoder.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <charconv>

#include "sql/arrow_schema.h"
#include "sql/scalar_text.h"

namespace tarn::postgres {
namespace {

// Whether a number has only zeros beyond `scale` places after its point. The server judges the
// rest.
bool FitsScale(std::string_view number, int scale) {
  int64_t exponent = 0;
  if (const size_t e = number.find_first_of("eE"); e != std::string_view::npos) {
    const std::string_view power =
        number.substr(e + (number.substr(e + 1).starts_with('+') ? 2 : 1));
    std::from_chars(power.data(), power.data() + power.size(), exponent);
    number = number.substr(0, e);
  }
  const size_t last = number.find_last_of("123456789");
  if (last == std::string_view::npos) return true;
  const size_t point = std::min(number.find('.'), number.find_last_of("0123456789") + 1);
  const int64_t places = static_cast<int64_t>(last - point) + (last < point ? 1 : 0);
  return exponent >= places - scale;
}

bool HasOnlyMicroseconds(std::string_view text) {
  constexpr int kDigits = 6;
  for (size_t point = 0; (point = text.find('.', point)) != std::string_view::npos; ++point) {
    const size_t end = text.find_first_not_of("0123456789", point + 1);
    if (!FitsScale(text.substr(point, end - point), kDigits)) return false;
  }
  return true;
}

// The text of a value that the server would round, if this one or an element of it is such.
std::optional<std::string> RoundedValue(const arrow::ArrayData& values, int64_t index,
                                        const Carriage& carriage) {
  if (!values.IsValid(index)) return std::nullopt;
  if (values.type->id() == arrow::Type::LIST) {
    const auto* const offsets = values.GetValues<int32_t>(1);
    for (int32_t i = offsets[index]; i < offsets[index + 1]; ++i) {
      if (auto rounded = RoundedValue(*values.child_data[0], i, carriage)) return rounded;
    }
    return std::nullopt;
  }
  std::string text;
  if (carriage.scale || carriage.spells_times) {
    text = BytesAt(values, index);
    const bool fits = carriage.scale ? FitsScale(text, *carriage.scale) : HasOnlyMicroseconds(text);
    return fits ? std::nullopt : std::optional(text);
  }
  const Duration length = IntervalAt(values, index);
  const auto kept = [](int64_t part, int64_t step) {
    return (step == 0 ? part : part % step) == 0;
  };
  const auto is_null = [&](const auto& field) { return !field->IsValid(values.offset + index); };
  if (std::ranges::any_of(values.child_data, is_null)) return "a struct with a NULL";
  if (kept(length.months, carriage.month_step) && kept(length.days, carriage.day_step) &&
      kept(length.micros, carriage.micro_step)) {
    return std::nullopt;
  }
  AppendInterval(length.months, length.days, length.micros, text);
  return text;
}

}  // namespace

RowEncoder::RowEncoder(const LoadPlan& plan, std::vector<Carriage> carriages)
    : plan_(&plan),
      carriages_(std::move(carriages)),
      binary_(std::ranges::all_of(carriages_, &Carriage::binary)) {}

std::string_view RowEncoder::Encode(const LoadBatch& batch, std::string& buffer) const {
  for (int column = 0; column < std::ssize(carriages_); ++column) {
    const Carriage& carriage = carriages_[column];
    if (!carriage.scale && !carriage.spells_times && !carriage.form.as_is) continue;
    const arrow::ArrayData& values = *batch.rows->column_data(column);
    for (int64_t row = 0; row < values.length; ++row) {
      if (const std::optional<std::string> value = RoundedValue(values, row, carriage)) {
        throw RefusedValue(plan_->columns[column].target, batch.first_row + row, *value,
                           "does not fit the column exactly");
      }
    }
  }
  if (binary_) return EncodeBinary(*batch.rows, carriages_, buffer);
  buffer.clear();
  AppendTextRows(*batch.rows, carriages_, buffer);
  return buffer;
}

Duration IntervalAt(const arrow::ArrayData& values, int64_t index) {
  index += values.offset;
  if (values.child_data.empty()) {
    auto length = LoadValue<Duration>(values.buffers[1]->data(), index);
    length.micros /= 1000;  // Arrow has nanoseconds there.
    return length;
  }
  return {.months = values.child_data[0]->GetValues<int32_t>(1)[index],
          .days = values.child_data[1]->GetValues<int32_t>(1)[index],
          .micros = values.child_data[2]->GetValues<int64_t>(1)[index]};
}

std::string_view BytesAt(const arrow::ArrayData& values, int64_t index) {
  if (values.type->id() == arrow::Type::FIXED_SIZE_BINARY) {
    const int width = values.type->byte_width();
    return {values.GetValues<char>(1, (values.offset + index) * width), static_cast<size_t>(width)};
  }
  const auto* const offsets = values.GetValues<int32_t>(1);
  const auto* const bytes = values.GetValues<char>(2, 0);
  return {bytes + offsets[index], bytes + offsets[index + 1]};
}

}  // namespace tarn::postgres
