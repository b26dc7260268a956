// COPY's text format, for a table with a type that only the server can parse.

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "connectors/postgres/load/row_encoder.h"
#include "connectors/values/value_text.h"
#include "sql/arrow_schema.h"
#include "sql/scalar_text.h"

namespace tarn::postgres {
namespace {

void AppendValue(const arrow::ArrayData& values, int64_t row, const Carriage& carriage,
                 std::string& out);

void AppendArray(const arrow::ArrayData& lists, int64_t row, const Carriage& carriage,
                 std::string& out) {
  const auto* const offsets = lists.GetValues<int32_t>(1);
  const arrow::ArrayData& elements = *lists.child_data[0];
  out += '{';
  for (int32_t i = offsets[row]; i < offsets[row + 1]; ++i) {
    if (i > offsets[row]) out += carriage.delimiter;
    if (!elements.IsValid(i)) {
      out += "NULL";
    } else if (elements.type->id() == arrow::Type::LIST) {
      AppendArray(elements, i, carriage, out);
    } else {
      std::string text;
      AppendValue(elements, i, carriage, text);
      out += '"';
      for (const char c : text) out.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
      out += '"';
    }
  }
  out += '}';
}

void AppendValue(const arrow::ArrayData& values, int64_t row, const Carriage& carriage,
                 std::string& out) {
  using arrow::Type;
  const int64_t index = values.offset + row;
  const void* const slots = values.buffers.size() > 1 ? values.GetValues<char>(1, 0) : nullptr;
  switch (values.type->id()) {
    case Type::BOOL:
      out += ((LoadValue<uint8_t>(slots, index / 8) >> (index % 8)) & 1) != 0 ? 't' : 'f';
      return;
    case Type::INT16:
      return AppendInteger(LoadValue<int16_t>(slots, index), out);
    case Type::INT32:
      return AppendInteger(LoadValue<int32_t>(slots, index), out);
    case Type::UINT32:
      return AppendInteger(LoadValue<uint32_t>(slots, index), out);
    case Type::INT64:
      return AppendInteger(LoadValue<int64_t>(slots, index), out);
    case Type::FLOAT:
      return AppendFloat(LoadValue<float>(slots, index), out);
    case Type::DOUBLE:
      return AppendFloat(LoadValue<double>(slots, index), out);
    case Type::DECIMAL128:
      return AppendDecimal(LoadValue<Int128>(slots, index),
                           static_cast<const arrow::DecimalType&>(*values.type).scale(), out);
    case Type::DATE32:
      return AppendDate(LoadValue<int32_t>(slots, index), out);
    case Type::TIME64:
      return AppendTime(LoadValue<int64_t>(slots, index), kMicrosPerSecond, out);
    case Type::TIMESTAMP:
      return AppendTimestamp(LoadValue<int64_t>(slots, index), kMicrosPerSecond,
                             carriage.wire == Wire::kTimestampTz ? "+00" : "", out);
    case Type::STRING:
      out += BytesAt(values, row);
      return;
    case Type::BINARY:
    case Type::FIXED_SIZE_BINARY:
      out += (carriage.wire == Wire::kUuid ? "" : "\\x") + Hex(BytesAt(values, row));
      return;
    case Type::LIST:
      return AppendArray(values, row, carriage, out);
    default: {
      const Duration length = IntervalAt(values, row);
      AppendInterval(length.months, length.days, length.micros, out);
    }
  }
}

void AppendEscaped(std::string_view text, std::string& out) {
  constexpr std::string_view kSpecial = "\\\t\n\r";
  constexpr std::string_view kLetters = "\\tnr";
  for (const char c : text) {
    const size_t special = c > '\r' && c != '\\' ? std::string_view::npos : kSpecial.find(c);
    if (special != std::string_view::npos) out += '\\';
    out += special == std::string_view::npos ? c : kLetters[special];
  }
}

}  // namespace

void AppendTextRows(const arrow::RecordBatch& rows, const std::vector<Carriage>& carriages,
                    std::string& out) {
  const arrow::ArrayDataVector& columns = rows.column_data();
  std::string text;
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i]->IsValid(row)) {
        text.clear();
        AppendValue(*columns[i], row, carriages[i], text);
        AppendEscaped(text, out);
      } else {
        out += "\\N";
      }
      out += i + 1 < columns.size() ? '\t' : '\n';
    }
  }
}

}  // namespace tarn::postgres
