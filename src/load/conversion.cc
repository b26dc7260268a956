#include "load/conversion.h"

#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/calendar.h"
#include "base/utf8.h"
#include "connectors/values/converter.h"
#include "connectors/values/json.h"
#include "lake/arrow_types.h"
#include "load/scaled.h"
#include "sql/arrow_schema.h"

namespace tarn {
namespace {

// A shallow copy that an importer may take over. Importers release only the outermost struct.
template <typename Struct>
Struct Lend(const Struct& original, const std::shared_ptr<const void>& owner) {
  Struct copy = original;
  copy.private_data = new std::shared_ptr<const void>(owner);
  copy.release = [](Struct* self) {
    delete static_cast<std::shared_ptr<const void>*>(self->private_data);
    self->release = nullptr;
  };
  return copy;
}

// Whether every value of `from` that is laid out in `format` is a value of `to` as it stands.
bool NeedsNoChange(std::string_view format, const DataType& from, const DataType& to) {
  if (format == "u") {
    return to.id == TypeId::kText || to.id == TypeId::kBlob || to.id == from.id;
  }
  if (format.starts_with("tsu:")) return to.IsTimestamp();
  if (format.starts_with("d:")) {
    return to.id == TypeId::kDecimal && FormatArgument(format, 2, 128) == 128 &&
           to.scale == FormatArgument(format, 1) && to.precision >= FormatArgument(format, 0);
  }
  if (from.id != to.id) return false;
  return from.IsInteger() || from.IsFloat() || from.id == TypeId::kDate || format == "ttu" ||
         from.id == TypeId::kUuid || from.id == TypeId::kBlob;
}

// DuckDB exports an interval's microseconds as nanoseconds, which wrap around past 292 years.
void RefuseWrappedIntervals(const ValuePrinter& printer, const ArrowArray& values) {
  for (int64_t i = 0; i < values.length; ++i) {
    const auto nanos = LoadValue<int64_t>(values.buffers[1], (2 * (values.offset + i)) + 1);
    if (nanos % 1000 == 0 || printer.IsNull(values, i)) continue;
    throw Misfit{
        .index = i,
        .fault = "is what DuckDB makes of more than 292 years in hours; count them in days"};
  }
}

void SetBit(std::string& bits, int64_t index) {
  bits[index / 8] = static_cast<char>(bits[index / 8] | (1 << (index % 8)));
}

// The values of a type of fixed width, from the low bytes of what they are given as.
class Slots {
 public:
  Slots(const arrow::DataType& type, int64_t count)
      : width_(type.byte_width() > 0 ? type.byte_width() : 0),
        bytes_(width_ > 0 ? count * width_ : (count / 8) + 1, '\0') {}

  void Set(int64_t index, Int128 bits) {
    if (width_ == sizeof(int64_t)) {
      std::memcpy(&bytes_[index * width_], &bits, sizeof(int64_t));
    } else if (width_ > 0) {
      std::memcpy(&bytes_[index * width_], &bits, width_);
    } else if (bits != 0) {
      SetBit(bytes_, index);
    }
  }
  std::vector<std::string> Take() {
    std::vector<std::string> buffers;
    buffers.push_back(std::move(bytes_));
    return buffers;
  }

 private:
  int64_t width_;  // 0 for booleans.
  std::string bytes_;
};

}  // namespace

Conversion::Conversion(const ArrowSchema& schema, const DataType& from, const ValueForm& form)
    : from_(from), form_(form), format_(schema.format), printer_(schema) {
  const DataType& to = form.type;
  if (form.as_is) {
    ArrowSchema copy = Lend(schema, nullptr);
    field_ = Unwrap(arrow::ImportField(&copy));
    way_ = Way::kBorrow;
    return;
  }
  field_ = arrow::field("", ArrowType(to));
  const bool to_text = to.id == TypeId::kText || to.id == TypeId::kJson;
  const std::optional<Scaled> scaled_from = Scaled::OfExport(format_, from);
  const std::optional<Scaled> scaled_to = Scaled::Of(to);
  if (to.id == TypeId::kList && from.id == TypeId::kList) {
    ValueForm element = form;
    element.type = to.children.at(0).type;
    element_.emplace_back(*schema.children[0], from.children.at(0).type, element);
    way_ = Way::kList;
  } else if (to.IsNested() || (from.IsNested() && !to_text)) {
    throw Error(ErrorKind::kData, fmt::format("{} cannot become {}", from.SqlName(), to.SqlName()))
        .WithHint("cast it in the query, or change the column's type in the target");
  } else if (NeedsNoChange(format_, from, to)) {
    way_ = Way::kBorrow;
  } else if (HasVariableWidth(to)) {
    way_ = Way::kSpell;
  } else if (scaled_from && scaled_to && scaled_from->family == scaled_to->family) {
    scaled_from_ = *scaled_from;
    scaled_to_ = *scaled_to;
    way_ = Way::kRescale;
  }
}

std::shared_ptr<arrow::ArrayData> Conversion::Apply(
    const ArrowArray& values, const std::shared_ptr<const void>& owner) const {
  if (way_ == Way::kList) return ApplyToLists(values, owner);
  if (format_ == "tin") RefuseWrappedIntervals(printer_, values);
  std::shared_ptr<arrow::ArrayData> result;
  if (way_ == Way::kBorrow) {
    ArrowArray copy = Lend(values, owner);
    result = Unwrap(arrow::ImportArray(&copy, field_->type()))->data();
    if (form_.as_is) return result;
  } else if (way_ == Way::kRescale) {
    result = Rescale(values);
  } else {
    result = way_ == Way::kSpell ? Spell(values) : Parse(values);
  }
  if (std::optional<Misfit> misfit = FindMisfit(*result, form_.type, form_)) {
    throw Misfit(*std::move(misfit));
  }
  return result;
}

std::shared_ptr<arrow::ArrayData> Conversion::Rescale(const ArrowArray& values) const {
  Slots slots(*field_->type(), values.length);
  const Rescaler rescaler(scaled_from_, scaled_to_);
  for (int64_t i = 0; i < values.length; ++i) {
    const std::optional<Int128> number = rescaler.Read(values.buffers[1], values.offset + i);
    if (number) {
      slots.Set(i, *number);
    } else if (!printer_.IsNull(values, i)) {
      throw DoesNotFit(i);
    }
  }
  return Assemble(values, slots.Take());
}

// Text and blobs are taken as they are, and all else as a cast to VARCHAR spells it.
std::string_view Conversion::BytesOf(const ArrowArray& values, int64_t row,
                                     std::string& scratch) const {
  const int64_t index = values.offset + row;
  if (format_ == "u" || from_.id == TypeId::kBlob) {
    const auto* const bytes = static_cast<const char*>(values.buffers[2]);
    return {bytes + LoadValue<int32_t>(values.buffers[1], index),
            bytes + LoadValue<int32_t>(values.buffers[1], index + 1)};
  }
  if (from_.id == TypeId::kUuid && form_.type.id == TypeId::kBlob) {
    return {static_cast<const char*>(values.buffers[1]) + (index * sizeof(Int128)), sizeof(Int128)};
  }
  scratch.clear();
  if (form_.type.id == TypeId::kJson) {
    printer_.AppendJson(values, row, scratch);
  } else {
    printer_.AppendText(values, row, scratch);
  }
  return scratch;
}

std::shared_ptr<arrow::ArrayData> Conversion::Spell(const ArrowArray& values) const {
  const TypeId to = form_.type.id;
  const bool from_blob = from_.id == TypeId::kBlob;
  std::vector<std::string> buffers(2);
  std::string& text = buffers[1];
  buffers[0].resize((values.length + 1) * sizeof(int32_t));
  std::string scratch;
  for (int64_t i = 0; i < values.length; ++i) {
    if (!printer_.IsNull(values, i)) {
      const std::string_view bytes = BytesOf(values, i, scratch);
      if (from_blob && !IsUtf8(bytes)) throw Misfit{.index = i, .fault = "is not valid UTF-8"};
      if (to == TypeId::kJson && (from_blob || format_ == "u") && !IsJson(bytes)) {
        throw Misfit{.index = i, .fault = "is not JSON"};
      }
      if (text.size() + bytes.size() > INT32_MAX) {
        throw Misfit{.index = i, .fault = "is too long: with its neighbours it passes 2 GB"};
      }
      text += bytes;
    }
    const auto end = static_cast<int32_t>(text.size());
    std::memcpy(&buffers[0][(i + 1) * sizeof end], &end, sizeof end);
  }
  return Assemble(values, std::move(buffers));
}

std::shared_ptr<arrow::ArrayData> Conversion::Parse(const ArrowArray& values) const {
  Slots slots(*field_->type(), values.length);
  Converter converter({.type = form_.type, .chosen = true}, TimeZone());
  std::string scratch;
  for (int64_t i = 0; i < values.length; ++i) {
    if (printer_.IsNull(values, i)) continue;
    Value value;
    if (from_.id == TypeId::kDouble) {
      value = Value::Real(LoadValue<double>(values.buffers[1], values.offset + i));
    } else if (from_.id == TypeId::kFloat && form_.type.id != TypeId::kDecimal) {
      value = Value::Real(LoadValue<float>(values.buffers[1], values.offset + i));
    } else if (from_.id == TypeId::kInt64) {
      value = Value::Integer(LoadValue<int64_t>(values.buffers[1], values.offset + i));
    } else {
      value = Value::Bytes(from_.id == TypeId::kBlob ? Kind::kBlob : Kind::kText,
                           BytesOf(values, i, scratch));
    }
    if (converter.Convert(value) != Outcome::kExact) throw DoesNotFit(i);
    slots.Set(i, converter.bits());
  }
  return Assemble(values, slots.Take());
}

std::shared_ptr<arrow::ArrayData> Conversion::ApplyToLists(
    const ArrowArray& lists, const std::shared_ptr<const void>& owner) const {
  const int size = format_.starts_with("+w:") ? FormatArgument(format_, 0) : 0;
  std::vector<int32_t> offsets(lists.length + 1);
  for (int64_t i = 0; i <= lists.length; ++i) {
    offsets[i] = size > 0 ? static_cast<int32_t>((lists.offset + i) * size)
                          : LoadValue<int32_t>(lists.buffers[1], lists.offset + i);
  }
  auto result = Assemble(lists, {});
  try {
    result->child_data = {element_[0].Apply(*lists.children[0], owner)};
  } catch (const Misfit& misfit) {
    throw Misfit{.index = std::ranges::upper_bound(offsets, misfit.index) - offsets.begin() - 1,
                 .fault = "has an element that " + misfit.fault};
  }
  result->buffers.push_back(arrow::Buffer::FromVector(std::move(offsets)));
  return result;
}

// An array with the NULLs of `values`.
std::shared_ptr<arrow::ArrayData> Conversion::Assemble(const ArrowArray& values,
                                                       std::vector<std::string> buffers) const {
  std::string valid((values.length / 8) + 1, '\0');
  int64_t nulls = 0;
  const bool may_have_nulls = values.null_count != 0 || from_.IsNested();
  for (int64_t i = 0; may_have_nulls && i < values.length; ++i) {
    if (printer_.IsNull(values, i)) {
      ++nulls;
    } else {
      SetBit(valid, i);
    }
  }
  arrow::BufferVector all = {nulls > 0 ? arrow::Buffer::FromString(std::move(valid)) : nullptr};
  for (std::string& buffer : buffers) all.push_back(arrow::Buffer::FromString(std::move(buffer)));
  return arrow::ArrayData::Make(field_->type(), values.length, std::move(all), nulls);
}

Misfit Conversion::DoesNotFit(int64_t index) const {
  return {.index = index, .fault = fmt::format("does not fit {} exactly", form_.type.SqlName())};
}

}  // namespace tarn
