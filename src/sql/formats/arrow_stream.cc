// Writes Arrow's IPC streaming format from its C interface, since loading the Arrow library takes
// longer than most queries. Field ids and codes are those of Arrow's Schema.fbs and Message.fbs.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "sql/arrow_schema.h"
#include "sql/formats/flat_buffer.h"
#include "sql/formats/formats.h"
#include "sql/scalar_text.h"

namespace tarn {
namespace {

using Ref = FlatBuffer::Ref;

enum class Header : uint8_t { kSchema = 1, kDictionaryBatch, kRecordBatch };

enum class Code : uint8_t {
  kNull = 1,
  kInt,
  kFloat,
  kBinary,
  kUtf8,
  kBool,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kInterval,
  kList,
  kStruct,
  kUnion,
  kFixedBinary,
  kFixedList,
  kMap,
  kLargeBinary = 19,
  kLargeUtf8,
  kLargeList,
};

struct IpcType {
  Code code;
  std::vector<FlatBuffer::Field> fields;  // All but a timestamp's zone.
  int64_t value_bits = 0;
  int64_t offset_bytes = 0;
  bool translated = false;  // From an extension type, which few readers know, to a plain one.
};

bool IsExtension(const ArrowSchema& schema, std::string_view mark) {
  return std::ranges::any_of(SchemaMetadata(schema), [&](const auto& entry) {
    return entry.second.find(mark) != std::string_view::npos;
  });
}

IpcType TypeOf(const ArrowSchema& schema) {
  const std::string_view format = schema.format;
  const auto among = [](std::string_view letters, char c) {
    return static_cast<int64_t>(letters.find(c));
  };
  if (IsExtension(schema, "arrow.bool8")) return {Code::kBool, {}, 1, 0, true};
  if (IsExtension(schema, "hugeint\"")) {
    return {Code::kDecimal, {{0, 38, 4}, {1, 0, 4}, {2, 128, 4}}, 128, 0, true};
  }
  if (const int64_t index = among("cCsSiIlL", format[0]); index >= 0) {
    const int64_t bits = 8 << (index / 2);
    return {Code::kInt, {{0, bits, 4}, {1, 1 - (index % 2), 1}}, bits};
  }
  if (format == "n") return {Code::kNull};
  if (format == "b") return {Code::kBool, {}, 1};
  if (format == "f") return {Code::kFloat, {{0, 1, 2}}, 32};
  if (format == "g") return {Code::kFloat, {{0, 2, 2}}, 64};
  if (format == "u") return {Code::kUtf8, {}, 0, 4};
  if (format == "U") return {Code::kLargeUtf8, {}, 0, 8};
  if (format == "z") return {Code::kBinary, {}, 0, 4};
  if (format == "Z") return {Code::kLargeBinary, {}, 0, 8};
  if (format == "+l") return {Code::kList, {}, 0, 4};
  if (format == "+L") return {Code::kLargeList, {}, 0, 8};
  if (format == "+m") return {Code::kMap, {}, 0, 4};
  if (format == "+s") return {Code::kStruct};
  if (format == "tdD") return {Code::kDate, {{0, 0, 2}}, 32};
  if (format == "tin") return {Code::kInterval, {{0, 2, 2}}, 128};
  if (format == "ttu" || format == "ttn") {
    return {Code::kTime, {{0, among("smun", format[2]), 2}, {1, 64, 4}}, 64};
  }
  if (format.starts_with("ts")) return {Code::kTimestamp, {{0, among("smun", format[2]), 2}}, 64};
  if (format.starts_with("+us:")) return {Code::kUnion};
  if (format.starts_with("+w:")) return {Code::kFixedList, {{0, FormatArgument(format, 0), 4}}};
  if (format.starts_with("w:")) {
    const int64_t bytes = FormatArgument(format, 0);
    return {Code::kFixedBinary, {{0, bytes, 4}}, 8 * bytes};
  }
  if (format.starts_with("d:")) {
    const int64_t bits = FormatArgument(format, 2, 128);
    return {Code::kDecimal,
            {{0, FormatArgument(format, 0), 4}, {1, FormatArgument(format, 1), 4}, {2, bits, 4}},
            bits};
  }
  throw Error(ErrorKind::kQuery, fmt::format("tarn cannot write the Arrow type '{}'", format))
      .WithHint("cast the column to another type");
}

// `dictionaries` counts those met so far, depth first, which is how each gets its id.
Ref AddFields(FlatBuffer& flat, const ArrowSchema& parent, int64_t& dictionaries) {
  std::vector<Ref> columns;
  for (const ArrowSchema* column : std::span(parent.children, parent.n_children)) {
    IpcType type = TypeOf(column->dictionary != nullptr ? *column->dictionary : *column);
    const std::string_view format = column->format;
    if (type.code == Code::kTimestamp && format.size() > 4) {
      type.fields.emplace_back(1, flat.Text(format.substr(4)));
    }
    std::vector<Ref> metadata;
    for (const auto& [key, value] : SchemaMetadata(*column)) {
      if (!type.translated)
        metadata.push_back(flat.Table({{0, flat.Text(key)}, {1, flat.Text(value)}}));
    }
    std::vector<FlatBuffer::Field> fields = {
        {0, flat.Text(column->name != nullptr ? column->name : "")},
        {1, (column->flags & ARROW_FLAG_NULLABLE) != 0 ? 1 : 0, 1},
        {2, static_cast<int64_t>(type.code), 1},
        {3, flat.Table(type.fields)},
        {5, AddFields(flat, *column, dictionaries)},
        {6, flat.Refs(metadata)}};
    if (column->dictionary != nullptr) {
      const Ref indexes = flat.Table(TypeOf(*column).fields);
      fields.emplace_back(4, flat.Table({{0, dictionaries++, 8}, {1, indexes}}));
    }
    columns.push_back(flat.Table(fields));
  }
  return flat.Refs(columns);
}

void WriteMessage(FlatBuffer& flat, Header kind, Ref header, std::string_view body,
                  const ByteSink& sink) {
  constexpr int64_t kVersion5 = 4;
  const std::string message = flat.Finish(flat.Table({{0, kVersion5, 2},
                                                      {1, static_cast<int64_t>(kind), 1},
                                                      {2, header},
                                                      {3, std::ssize(body), 8}}));
  const std::array<int32_t, 2> prefix = {-1, static_cast<int32_t>(message.size())};
  sink({reinterpret_cast<const char*>(prefix.data()), sizeof(prefix)});
  sink(message);
  sink(body);
}

// A 128-bit integer has the bytes of a decimal, but may have a digit more than that allows.
void CheckFitsDecimal(const ArrowSchema& schema, const ArrowArray& array) {
  constexpr Int128 kLimit = Int128{10'000'000'000'000'000'000U} * 10'000'000'000'000'000'000U;
  const Int128 least = IsExtension(schema, "uhugeint") ? 0 : 1 - kLimit;
  const ValuePrinter printer(schema);
  for (int64_t row = 0; row < array.length; ++row) {
    const auto value = LoadValue<Int128>(array.buffers[1], row);
    if ((value >= least && value < kLimit) || printer.IsNull(array, row)) continue;
    throw Error(ErrorKind::kQuery,
                fmt::format("'{}' holds {}, and Arrow's numbers end at 38 digits", printer.name(),
                            *printer.Text(array, row)))
        .WithHint("cast it to VARCHAR");
  }
}

// The buffers of some arrays, laid end to end.
class Body {
 public:
  void Add(const ArrowSchema& schema, const ArrowArray& array) {
    if (array.offset != 0) throw Error(ErrorKind::kQuery, "DuckDB gave a sliced Arrow array");
    const IpcType type = TypeOf(schema);
    nodes_.push_back(
        {array.length, type.code == Code::kNull ? array.length : NullCount(type, array)});
    if (type.code == Code::kNull) return;
    const int64_t validity_bytes = nodes_.back()[1] == 0 ? 0 : (array.length + 7) / 8;
    AddBuffer(array.buffers[0], type.code == Code::kUnion ? array.length : validity_bytes);
    if (type.translated && type.code == Code::kDecimal) CheckFitsDecimal(schema, array);
    if (type.translated && type.code == Code::kBool) {
      AddBits(array);
    } else if (type.value_bits > 0) {
      AddBuffer(array.buffers[1], ((array.length * type.value_bits) + 7) / 8);
    }
    if (type.offset_bytes > 0) AddOffsets(array, type.offset_bytes);
    if (schema.dictionary != nullptr)
      dictionaries_.emplace_back(schema.dictionary, array.dictionary);
    for (int64_t i = 0; i < schema.n_children; ++i) Add(*schema.children[i], *array.children[i]);
  }

  Ref AddHeader(FlatBuffer& flat, int64_t rows) const {
    return flat.Table({{0, rows, 8},
                       {1, flat.Values(std::as_bytes(std::span(nodes_)), nodes_.size())},
                       {2, flat.Values(std::as_bytes(std::span(buffers_)), buffers_.size())}});
  }

  const std::string& bytes() const { return bytes_; }
  const auto& dictionaries() const { return dictionaries_; }

 private:
  static int64_t NullCount(const IpcType& type, const ArrowArray& array) {
    const auto* validity = static_cast<const uint8_t*>(array.buffers[0]);
    if (type.code == Code::kUnion || array.null_count == 0 || validity == nullptr) return 0;
    int64_t nulls = array.length;
    for (int64_t i = 0; i < array.length; ++i) nulls -= (validity[i / 8] >> (i % 8)) & 1;
    return nulls;
  }

  void AddBits(const ArrowArray& bytes) {
    std::vector<uint8_t> bits((bytes.length + 7) / 8);
    for (int64_t i = 0; i < bytes.length; ++i) {
      if (LoadValue<uint8_t>(bytes.buffers[1], i) != 0) bits[i / 8] |= 1 << (i % 8);
    }
    AddBuffer(bits.data(), std::ssize(bits));
  }

  void AddBuffer(const void* data, int64_t size) {
    buffers_.push_back({std::ssize(bytes_), size});
    if (size > 0) bytes_.append(static_cast<const char*>(data), size);
    bytes_.resize((bytes_.size() + 7) / 8 * 8);
  }

  // An empty array need not have even its one offset.
  void AddOffsets(const ArrowArray& array, int64_t width) {
    constexpr int64_t kZero = 0;
    const void* offsets = array.length > 0 ? array.buffers[1] : &kZero;
    AddBuffer(offsets, (array.length + 1) * width);
    if (array.n_buffers < 3) return;
    AddBuffer(array.buffers[2], width == 4 ? LoadValue<int32_t>(offsets, array.length)
                                           : LoadValue<int64_t>(offsets, array.length));
  }

  std::string bytes_;
  std::vector<std::array<int64_t, 2>> nodes_;    // Length and nulls.
  std::vector<std::array<int64_t, 2>> buffers_;  // Offset and length.
  std::vector<std::pair<const ArrowSchema*, const ArrowArray*>> dictionaries_;
};

}  // namespace

void WriteArrowStream(const ArrowSchema& schema, QueryResult& result, const ByteSink& sink) {
  FlatBuffer opening;
  int64_t dictionaries = 0;
  const Ref fields = AddFields(opening, schema, dictionaries);
  WriteMessage(opening, Header::kSchema, opening.Table({{1, fields}}), "", sink);
  // Only an ENUM has a dictionary, and its labels are the same in every batch.
  int64_t written = 0;
  while (const ArrowOwner<ArrowArray> batch = result.Next()) {
    Body body;
    for (int64_t i = 0; i < schema.n_children; ++i)
      body.Add(*schema.children[i], *batch->children[i]);
    for (; written < dictionaries; ++written) {
      const auto [type, values] = body.dictionaries()[written];
      Body labels;
      labels.Add(*type, *values);
      FlatBuffer flat;
      const Ref header = flat.Table({{0, written, 8}, {1, labels.AddHeader(flat, values->length)}});
      WriteMessage(flat, Header::kDictionaryBatch, header, labels.bytes(), sink);
    }
    FlatBuffer flat;
    WriteMessage(flat, Header::kRecordBatch, body.AddHeader(flat, batch->length), body.bytes(),
                 sink);
  }
  sink({"\xFF\xFF\xFF\xFF\0\0\0\0", 8});
}

}  // namespace tarn
