#include "sql/value_printer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "sql/arrow_schema.h"

namespace tarn {
namespace {

bool Bit(const void* buffer, int64_t index) {
  return ((LoadValue<uint8_t>(buffer, index / 8) >> (index % 8)) & 1) != 0;
}

Int128 Signed(std::string_view bytes) {
  switch (bytes.size()) {
    case 1:
      return LoadValue<int8_t>(bytes.data());
    case 2:
      return LoadValue<int16_t>(bytes.data());
    case 4:
      return LoadValue<int32_t>(bytes.data());
    case 8:
      return LoadValue<int64_t>(bytes.data());
    default:
      return LoadValue<Int128>(bytes.data());
  }
}

UInt128 Unsigned(std::string_view bytes) {
  UInt128 value = 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

}  // namespace

ValuePrinter::ValuePrinter(const ArrowSchema& schema)
    : name_(schema.name != nullptr ? schema.name : "") {
  ReadFormat(schema.format);
  for (const auto& [key, value] : SchemaMetadata(schema)) ReadExtension(value);
  if (schema.dictionary != nullptr) {
    kind_ = Kind::kEnum;
    children_.emplace_back(*schema.dictionary);
  }
  // A JSON reader keeps only one of two members with the same name.
  std::set<std::string> keys;
  for (int64_t i = 0; i < schema.n_children; ++i) {
    keys.insert(children_.emplace_back(*schema.children[i]).name_);
  }
  std::set<std::string> seen;
  for (ValuePrinter& child : children_) {
    std::string key = child.name_;
    if (!seen.insert(key).second) {
      for (int n = 1; !keys.insert(key).second; ++n) key = fmt::format("{}_{}", child.name_, n);
    }
    AppendJsonString(key, child.json_key_);
    child.json_key_ += ':';
  }
}

void ValuePrinter::ReadFormat(std::string_view format) {
  struct Format {
    std::string_view prefix;
    Kind kind;
    int width;
  };
  static constexpr auto kFormats = std::to_array<Format>({
      {"n", Kind::kNull, 0},     {"b", Kind::kBoolean, 0},    {"c", Kind::kSigned, 1},
      {"s", Kind::kSigned, 2},   {"i", Kind::kSigned, 4},     {"l", Kind::kSigned, 8},
      {"C", Kind::kUnsigned, 1}, {"S", Kind::kUnsigned, 2},   {"I", Kind::kUnsigned, 4},
      {"L", Kind::kUnsigned, 8}, {"f", Kind::kFloat, 4},      {"g", Kind::kFloat, 8},
      {"d:", Kind::kDecimal, 0}, {"tdD", Kind::kDate, 4},     {"ttu", Kind::kTime, 8},
      {"ttn", Kind::kTime, 8},   {"ts", Kind::kTimestamp, 8}, {"tin", Kind::kInterval, 16},
      {"u", Kind::kText, 0},     {"U", Kind::kText, 0},       {"z", Kind::kBlob, 0},
      {"Z", Kind::kBlob, 0},     {"w:", Kind::kBlob, 0},      {"+l", Kind::kList, 0},
      {"+L", Kind::kList, 0},    {"+w:", Kind::kList, 0},     {"+m", Kind::kMap, 0},
      {"+s", Kind::kStruct, 0},  {"+us:", Kind::kUnion, 0},
  });
  const auto* found = std::ranges::find_if(
      kFormats, [&](const Format& known) { return format.starts_with(known.prefix); });
  if (found == kFormats.end()) {
    throw Error(
        ErrorKind::kQuery,
        fmt::format("column '{}' has the Arrow type '{}', which tarn cannot print", name_, format))
        .WithHint("cast it to VARCHAR");
  }
  kind_ = found->kind;
  width_ = found->prefix.ends_with("w:") ? FormatArgument(format, 0) : found->width;
  large_offsets_ = format == "U" || format == "Z" || format == "+L";
  if (kind_ == Kind::kDecimal) {
    precision_ = FormatArgument(format, 0);
    scale_ = FormatArgument(format, 1);
    width_ = FormatArgument(format, 2, 128) / 8;
  }
  if (kind_ == Kind::kTime || kind_ == Kind::kTimestamp) {
    for (size_t i = std::string_view("smun").find(format[2]); i > 0; --i) ticks_per_second_ *= 1000;
    has_zone_ = format.size() > 4;
  }
}

// With arrow_lossless_conversion, DuckDB names its own types in the metadata.
void ValuePrinter::ReadExtension(std::string_view metadata) {
  static constexpr auto kExtensions = std::to_array<std::pair<std::string_view, Kind>>({
      {"arrow.bool8", Kind::kBoolean},
      {"arrow.json", Kind::kJson},
      {"arrow.uuid", Kind::kUuid},
      {"\"hugeint\"", Kind::kDecimal},
      {"\"uhugeint\"", Kind::kUnsigned},
      {"\"bignum\"", Kind::kBignum},
      {"\"time_tz\"", Kind::kTimeWithZone},
      {"\"bit\"", Kind::kBits},
  });
  for (const auto& [mark, kind] : kExtensions) {
    if (metadata.find(mark) != std::string_view::npos) kind_ = kind;
  }
}

bool ValuePrinter::IsNull(const ArrowArray& array, int64_t row) const {
  if (kind_ == Kind::kNull) return true;
  row += array.offset;
  if (kind_ == Kind::kUnion) {
    const auto member = LoadValue<uint8_t>(array.buffers[0], row);
    return children_[member].IsNull(*array.children[member], row);
  }
  return array.null_count != 0 && array.buffers[0] != nullptr && !Bit(array.buffers[0], row);
}

std::pair<int64_t, int64_t> ValuePrinter::Extent(const ArrowArray& array, int64_t row) const {
  row += array.offset;
  if (width_ > 0) return {row * width_, (row + 1) * width_};
  const void* offsets = array.buffers[1];
  if (large_offsets_)
    return {LoadValue<int64_t>(offsets, row), LoadValue<int64_t>(offsets, row + 1)};
  return {LoadValue<int32_t>(offsets, row), LoadValue<int32_t>(offsets, row + 1)};
}

std::string_view ValuePrinter::Bytes(const ArrowArray& array, int64_t row) const {
  const auto [start, end] = Extent(array, row);
  const char* bytes = static_cast<const char*>(array.buffers[width_ > 0 ? 1 : 2]);
  return {bytes + start, bytes + end};
}

Int128 ValuePrinter::Integer(const ArrowArray& array, int64_t row) const {
  const std::string_view bytes = Bytes(array, row);
  return kind_ == Kind::kUnsigned ? static_cast<Int128>(Unsigned(bytes)) : Signed(bytes);
}

void ValuePrinter::AppendText(const ArrowArray& array, int64_t row, std::string& out) const {
  if (kind_ >= Kind::kList) return AppendNested(array, row, out);
  if (kind_ == Kind::kBoolean) {
    const bool value =
        width_ > 0 ? Bytes(array, row)[0] != 0 : Bit(array.buffers[1], array.offset + row);
    out += value ? "true" : "false";
    return;
  }
  const std::string_view bytes = Bytes(array, row);
  const char* data = bytes.data();
  switch (kind_) {
    case Kind::kSigned:
      return AppendInteger(static_cast<int64_t>(Signed(bytes)), out);
    case Kind::kUnsigned:
      return AppendUnsigned(Unsigned(bytes), out);
    case Kind::kDecimal:
      return AppendDecimal(Signed(bytes), scale_, out);
    case Kind::kBignum:
      return AppendBignum(bytes, out);
    case Kind::kFloat:
      return width_ == 4 ? AppendFloat(LoadValue<float>(data), out)
                         : AppendFloat(LoadValue<double>(data), out);
    case Kind::kDate:
      return AppendDate(LoadValue<int32_t>(data), out);
    case Kind::kTime:
      return AppendTime(LoadValue<int64_t>(data), ticks_per_second_, out);
    case Kind::kTimeWithZone:
      return AppendTimeWithZone(LoadValue<uint64_t>(data), out);
    case Kind::kTimestamp:
      return AppendTimestamp(LoadValue<int64_t>(data), ticks_per_second_, has_zone_ ? "+00" : "",
                             out);
    case Kind::kInterval:
      return AppendInterval(LoadValue<int32_t>(data), LoadValue<int32_t>(data, 1),
                            LoadValue<int64_t>(data, 1) / 1000, out);
    case Kind::kUuid:
      return AppendUuid(bytes, out);
    case Kind::kBits:
      return AppendBits(bytes, out);
    case Kind::kBlob:
      return AppendBlob(bytes, out);
    case Kind::kEnum:
      return children_[0].AppendText(*array.dictionary, static_cast<int64_t>(Unsigned(bytes)), out);
    default:
      out += bytes;
  }
}

std::optional<std::string> ValuePrinter::Text(const ArrowArray& array, int64_t row) const {
  std::optional<std::string> text;
  if (!IsNull(array, row)) AppendText(array, row, text.emplace());
  return text;
}

void ValuePrinter::AppendJson(const ArrowArray& array, int64_t row, std::string& out) const {
  if (IsNull(array, row)) {
    out += "null";
  } else if (kind_ == Kind::kText) {
    AppendJsonString(Bytes(array, row), out);
  } else if (kind_ == Kind::kJson) {
    AppendStrictJson(Bytes(array, row), out);
  } else if (kind_ <= Kind::kFloat || kind_ >= Kind::kList) {
    const size_t start = out.size();
    AppendText(array, row, out);
    if (kind_ == Kind::kFloat && out.back() > '9') {
      const std::string word = out.substr(start);
      out.resize(start);
      AppendStrictJson(word, out);
    }
  } else if (kind_ < Kind::kText) {
    out += '"';
    AppendText(array, row, out);
    out += '"';
  } else {
    std::string text;
    AppendText(array, row, text);
    AppendJsonString(text, out);
  }
}

void ValuePrinter::AppendNested(const ArrowArray& array, int64_t row, std::string& out) const {
  const int64_t index = array.offset + row;
  if (kind_ == Kind::kUnion) {
    const auto member = LoadValue<uint8_t>(array.buffers[0], index);
    out += '{' + children_[member].json_key_;
    children_[member].AppendJson(*array.children[member], index, out);
    out += '}';
    return;
  }
  out += kind_ == Kind::kList ? '[' : '{';
  const auto [first, end] = kind_ == Kind::kStruct
                                ? std::pair<int64_t, int64_t>(0, array.n_children)
                                : Extent(array, row);
  for (int64_t i = first; i < end; ++i) {
    if (i > first) out += ',';
    if (kind_ == Kind::kStruct) {
      const ValuePrinter& field = children_[static_cast<size_t>(i)];
      out += field.json_key_;
      field.AppendJson(*array.children[i], index, out);
    } else if (kind_ == Kind::kList) {
      children_[0].AppendJson(*array.children[0], i, out);
    } else {
      const ArrowArray& entries = *array.children[0];
      std::string key;
      children_[0].children_[0].AppendText(*entries.children[0], entries.offset + i, key);
      AppendJsonString(key, out);
      out += ':';
      children_[0].children_[1].AppendJson(*entries.children[1], entries.offset + i, out);
    }
  }
  out += kind_ == Kind::kList ? ']' : '}';
}

}  // namespace tarn
