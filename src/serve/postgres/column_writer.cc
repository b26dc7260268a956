#include "serve/postgres/column_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "serve/postgres/wire.h"
#include "sql/arrow_schema.h"
#include "sql/scalar_text.h"

namespace tarn::pgwire {
namespace {

using Kind = ValuePrinter::Kind;

Wire IntegerWire(int signed_bytes) {
  if (signed_bytes <= 2) return Wire::kInt2;
  return signed_bytes == 4 ? Wire::kInt4 : signed_bytes == 8 ? Wire::kInt8 : Wire::kNumeric;
}

Wire WireOf(const ValuePrinter& printer) {
  const bool too_fine = printer.ticks_per_second() > kMicrosPerSecond;
  switch (printer.kind()) {
    case Kind::kBoolean:
      return Wire::kBool;
    case Kind::kSigned:
      return IntegerWire(printer.width());
    case Kind::kUnsigned:
      return printer.width() > 8 ? Wire::kText : IntegerWire(printer.width() * 2);
    case Kind::kDecimal:
      return Wire::kNumeric;
    case Kind::kFloat:
      return printer.width() == 4 ? Wire::kFloat4 : Wire::kFloat8;
    case Kind::kDate:
      return Wire::kDate;
    case Kind::kTime:
      return too_fine ? Wire::kText : Wire::kTime;
    case Kind::kTimestamp:
      return too_fine ? Wire::kText : printer.has_zone() ? Wire::kTimestampTz : Wire::kTimestamp;
    case Kind::kInterval:
      return Wire::kInterval;
    case Kind::kUuid:
      return Wire::kUuid;
    case Kind::kBlob:
      return Wire::kBytea;
    default:
      return printer.kind() >= Kind::kJson ? Wire::kJson : Wire::kText;
  }
}

postgres::Duration IntervalAt(const char* value) {
  return {.months = LoadValue<int32_t>(value),
          .days = LoadValue<int32_t>(value, 1),
          .micros = LoadValue<int64_t>(value, 1) / 1000};
}

// Each changes what follows `start` from DuckDB's spelling to PostgreSQL's.
void RespellFloat(size_t start, std::string& out) {
  if (out.ends_with(".0")) {
    out.resize(out.size() - 2);
  } else if (out.back() == 'f') {
    out.replace(out.size() - 3, 3, "Infinity");
  } else if (out.back() == 'n') {
    out.replace(start, 3, "NaN");
  }
}

void RespellEra(size_t start, std::string& out) {
  constexpr std::string_view kEra = " (BC)";
  if (const size_t found = out.find(kEra, start); found != std::string::npos) {
    out.erase(found, kEra.size()) += " BC";
  }
}

// A part that follows a negative one states its sign.
void AppendIntervalText(const postgres::Duration& length, std::string& out) {
  const size_t start = out.size();
  bool after_negative = false;
  const auto part = [&](int count, std::string_view unit) {
    if (count == 0) return;
    out += fmt::format("{}{} {}{} ", after_negative && count > 0 ? "+" : "", count, unit,
                       count == 1 ? "" : "s");
    after_negative = count < 0;
  };
  part(length.months / 12, "year");
  part(length.months % 12, "mon");
  part(length.days, "day");
  if (length.micros == 0 && out.size() > start) return out.pop_back();
  if (length.micros < 0 || after_negative) out += length.micros < 0 ? '-' : '+';
  AppendTime(std::abs(length.micros), kMicrosPerSecond, out);
}

void AppendBytea(std::string_view bytes, std::string& out) {
  constexpr std::string_view kHex = "0123456789abcdef";
  out += "\\x";
  for (const char c : bytes) out += {kHex[(c >> 4) & 15], kHex[c & 15]};
}

void AppendElement(std::string_view text, std::string& out) {
  const bool bare = !text.empty() && !EqualsIgnoringCase(text, "null") &&
                    text.find_first_of("{},\"\\ \t\n\r\v\f") == std::string_view::npos;
  if (!bare) out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  if (!bare) out += '"';
}

}  // namespace

ColumnWriter::ColumnWriter(const ValuePrinter& printer, bool binary)
    : printer_(&printer), binary_(binary), type_(&TypeWith(WireOf(printer))) {
  if (printer.kind() == Kind::kList && printer.children()[0].kind() < Kind::kList) {
    elements_ = std::make_unique<ColumnWriter>(printer.children()[0], binary);
    // asyncpg asks about arrays with a query whose own arrays must be of oids, or else it recurses.
    if (printer.children()[0].kind() == Kind::kUnsigned && printer.children()[0].width() == 4) {
      elements_->type_ = &TypeWith(Wire::kOid);
    }
    type_ = elements_->type_;
  }
}

int32_t ColumnWriter::modifier() const {
  if (elements_) return elements_->modifier();
  const int precision = printer_->precision();
  return precision == 0 ? -1 : (precision << 16) + printer_->scale() + 4;
}

void ColumnWriter::Append(const ArrowArray& array, int64_t row, std::string& out) const {
  AppendBigEndian<int32_t>(-1, out);
  if (printer_->IsNull(array, row)) return;
  const size_t start = out.size();
  if (elements_) {
    binary_ ? AppendBinaryArray(array, row, out) : AppendTextArray(array, row, out);
  } else {
    binary_ ? AppendBinary(array, row, out) : AppendText(array, row, out);
  }
  postgres::Put(static_cast<uint32_t>(out.size() - start), &out[start - 4]);
}

void ColumnWriter::AppendText(const ArrowArray& array, int64_t row, std::string& out) const {
  const size_t start = out.size();
  const Wire wire = type_->wire;
  if (wire == Wire::kBytea) return AppendBytea(printer_->Bytes(array, row), out);
  if (wire == Wire::kInterval) {
    return AppendIntervalText(IntervalAt(printer_->Bytes(array, row).data()), out);
  }
  printer_->AppendText(array, row, out);
  if (wire == Wire::kBool) out.resize(start + 1);
  if (wire == Wire::kFloat4 || wire == Wire::kFloat8) RespellFloat(start, out);
  if (wire >= Wire::kDate && wire <= Wire::kTimestampTz) RespellEra(start, out);
}

void ColumnWriter::AppendBinary(const ArrowArray& array, int64_t row, std::string& out) const {
  using postgres::Put;
  const Wire wire = type_->wire;
  if (wire == Wire::kText || wire == Wire::kJson) return AppendText(array, row, out);
  if (wire == Wire::kBool) {
    AppendText(array, row, out);
    out.back() = static_cast<char>(out.back() == 't');
    return;
  }
  if (wire == Wire::kUuid || wire == Wire::kBytea) {
    out += printer_->Bytes(array, row);
    return;
  }
  std::array<char, postgres::kLongestNumeric> buffer;
  char* end = buffer.data();
  // This gives a float's bits too.
  const Int128 number = printer_->Integer(array, row);
  if (wire == Wire::kNumeric) {
    end = postgres::PutNumeric(number, printer_->scale(), end);
  } else if (wire == Wire::kInterval) {
    end = postgres::PutInterval(IntervalAt(printer_->Bytes(array, row).data()), end);
  } else if (wire == Wire::kDate) {
    end = Put(postgres::Since2000(static_cast<int32_t>(number)), end);
  } else if (wire == Wire::kTimestamp || wire == Wire::kTimestampTz) {
    const Int128 micros = number * (kMicrosPerSecond / printer_->ticks_per_second());
    end = Put(postgres::Since2000(
                  static_cast<int64_t>(std::clamp<Int128>(micros, -INT64_MAX, INT64_MAX))),
              end);
  } else if (type_->bytes == 8) {
    end = Put(static_cast<int64_t>(number), end);
  } else {
    end = type_->bytes == 4 ? Put(static_cast<int32_t>(number), end)
                            : Put(static_cast<int16_t>(number), end);
  }
  out.append(buffer.data(), end - buffer.data());
}

void ColumnWriter::AppendTextArray(const ArrowArray& array, int64_t row, std::string& out) const {
  const auto [first, end] = printer_->Extent(array, row);
  std::string text;
  out += '{';
  for (int64_t i = first; i < end; ++i) {
    if (i > first) out += ',';
    if (elements_->printer_->IsNull(*array.children[0], i)) {
      out += "NULL";
    } else {
      text.clear();
      elements_->AppendText(*array.children[0], i, text);
      AppendElement(text, out);
    }
  }
  out += '}';
}

void ColumnWriter::AppendBinaryArray(const ArrowArray& array, int64_t row, std::string& out) const {
  const auto [first, end] = printer_->Extent(array, row);
  const size_t start = out.size();
  out.resize(start + postgres::kListHeaderBytes);
  postgres::PutListHeader(type_->oid, static_cast<int32_t>(end - first), &out[start]);
  for (int64_t i = first; i < end; ++i) {
    // A client, unlike a server, may trust the flag for NULLs.
    if (elements_->printer_->IsNull(*array.children[0], i)) postgres::Put(1, &out[start + 4]);
    elements_->Append(*array.children[0], i, out);
  }
}

}  // namespace tarn::pgwire
