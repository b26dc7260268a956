#include "connectors/mssql/stage.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/calendar.h"
#include "base/units.h"
#include "base/utf8.h"
#include "connectors/batch_column.h"
#include "connectors/mssql/db_library.h"
#include "connectors/target_sql.h"

namespace tarn::mssql {
namespace {

constexpr int kUniqueIdentifier = 36;  // DB-Library takes it, but has no name for it.
constexpr int kDecimalDigits = 38;

// The most bytes of a text or a blob, if they and one more fit a column that is not (max); else 0.
int64_t ShortSize(const ValueForm& form) {
  constexpr int64_t kLongest = 8000;
  const int64_t size = form.max_length * (form.type.id == TypeId::kBlob ? 1 : 2);
  return size < kLongest ? size : 0;
}

// In SQL, and in DB-Library.
std::pair<std::string, int> StageType(const ValueForm& form) {
  switch (form.type.id) {
    case TypeId::kInt64:
      return {"bigint", SYBINT8};
    case TypeId::kFloat:
      return {"real", SYBREAL};
    case TypeId::kDouble:
      return {"float", SYBFLT8};
    case TypeId::kDecimal:
      return {fmt::format("decimal({},{})", kDecimalDigits, form.type.scale), SYBDECIMAL};
    case TypeId::kDate:
      return {"date", SYBMSDATE};
    case TypeId::kTime:
      return {"time(7)", SYBMSTIME};
    // A datetimeoffset takes this for UTC.
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return {"datetime2(7)", SYBMSDATETIME2};
    case TypeId::kUuid:
      return {"uniqueidentifier", kUniqueIdentifier};
    default:
      const int64_t size = ShortSize(form);
      return {size > 0 ? fmt::format("varbinary({})", size + 1) : "varbinary(max)", SYBBINARY};
  }
}

template <typename Struct>
void Put(const Struct& value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void PutDecimal(__int128 units, int scale, std::string& out) {
  DBNUMERIC number = {.precision = kDecimalDigits, .scale = static_cast<BYTE>(scale)};
  number.array[0] = units < 0 ? 1 : 0;
  auto size = static_cast<unsigned __int128>(units < 0 ? -units : units);
  for (int i = sizeof size; i > 0; --i, size >>= 8) number.array[i] = static_cast<BYTE>(size);
  Put(number, out);
}

void PutTime(int64_t micros, std::string& out) {
  constexpr int64_t kDaysFrom1900 = 25567;
  const int64_t days = FloorDivide(micros, kMicrosPerDay);
  Put(DBDATETIMEALL{.time = static_cast<DBUBIGINT>((micros - (days * kMicrosPerDay)) * 10),
                    .date = static_cast<DBINT>(days + kDaysFrom1900)},
      out);
}

// Its first three groups are little-endian.
void PutUuid(std::array<char, 16> bytes, std::string& out) {
  for (const auto& [start, end] : {std::pair(0, 4), {4, 6}, {6, 8}})
    std::reverse(bytes.begin() + start, bytes.begin() + end);
  Put(bytes, out);
}

// `text` is well-formed.
void PutUtf16(std::string_view text, std::string& out) {
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<uint8_t>(text[at++]);
    uint32_t code = lead & (0x7f >> std::countl_one(lead));
    for (; at < text.size() && IsContinuationByte(text[at]); ++at)
      code = (code << 6) | (text[at] & 0x3f);
    if (code > 0xffff) {
      Put(static_cast<uint16_t>(0xd7c0 + (code >> 10)), out);
      code = 0xdc00 | (code & 0x3ff);
    }
    Put(static_cast<uint16_t>(code), out);
  }
}

void PutValue(const DataType& type, const BatchColumn& values, int64_t row, std::string& out) {
  switch (type.id) {
    case TypeId::kInt64:
    case TypeId::kDouble:
      return Put(values.At<int64_t>(row), out);
    case TypeId::kFloat:
      return Put(values.At<float>(row), out);
    case TypeId::kDecimal:
      return PutDecimal(values.At<__int128>(row), type.scale, out);
    case TypeId::kDate:
      return PutTime(values.At<int32_t>(row) * kMicrosPerDay, out);
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return PutTime(values.At<int64_t>(row), out);
    case TypeId::kUuid:
      return PutUuid(values.At<std::array<char, 16>>(row), out);
    case TypeId::kBlob:
      (out += '\1') += values.Bytes(row);
      return;
    default:
      return PutUtf16(values.Bytes(row), out += '\1');
  }
}

// What the server would change without a word, and a ValueForm cannot say.
void CheckValues(const LoadedColumn& column, const BatchColumn& values, const LoadBatch& batch) {
  const std::string name = BaseTypeName(column.target.declared);
  const bool is_binary = name == "binary";
  if (!is_binary && name != "datetime") return;
  for (int64_t row = 0; row < batch.rows->num_rows(); ++row) {
    if (values.IsNull(row)) continue;
    if (is_binary) {
      if (std::ssize(values.Bytes(row)) == column.form.max_length) continue;
      throw RefusedValue(column.target, batch.first_row + row, values.Bytes(row),
                         "would be padded with zeros");
    }
    const int64_t digit = ((values.At<int64_t>(row) / 1000 % 10) + 10) % 10;
    if (digit == 0 || digit == 3 || digit == 7) continue;
    throw RefusedValue(column.target, batch.first_row + row,
                       FormatTimestamp(values.At<int64_t>(row)),
                       "would be rounded to a 300th of a second");
  }
}

}  // namespace

std::string CreateStageSql(const LoadPlan& plan) {
  std::string sql = fmt::format("CREATE TABLE {} (n bigint NULL", kStage);
  for (size_t i = 0; i < plan.columns.size(); ++i)
    sql += fmt::format(", c{} {} NULL", i, StageType(plan.columns[i].form).first);
  return sql + ")";
}

std::string StagedValueSql(const LoadPlan& plan, size_t column) {
  const ValueForm& form = plan.columns[column].form;
  if (StageType(form).second != SYBBINARY) return fmt::format("c{}", column);
  std::string bytes = fmt::format("SUBSTRING(c{0}, 2, DATALENGTH(c{0}))", column);
  if (form.type.id == TypeId::kBlob) return bytes;
  return fmt::format("CAST({} AS nvarchar({}))", bytes,
                     ShortSize(form) > 0 ? std::to_string(form.max_length) : "max");
}

StagedRows::StagedRows(const LoadPlan& plan, const LoadBatch& batch) {
  std::vector<BatchColumn> columns;
  for (const LoadedColumn& column : plan.columns) {
    columns.emplace_back(*batch.rows->column_data(static_cast<int>(columns.size())));
    CheckValues(column, columns.back(), batch);
  }
  const auto add_cell = [&](const auto& put) {
    // DB-Library reads numbers where they lie.
    bytes.resize((bytes.size() + 7) / 8 * 8);
    const size_t start = bytes.size();
    put();
    cells.push_back({.start = start, .size = static_cast<int32_t>(bytes.size() - start)});
  };
  for (int64_t row = 0; row < batch.rows->num_rows(); ++row) {
    add_cell([&] { Put(batch.first_row + row, bytes); });
    for (size_t i = 0; i < columns.size(); ++i) {
      add_cell([&] {
        if (!columns[i].IsNull(row)) PutValue(plan.columns[i].form.type, columns[i], row, bytes);
      });
    }
  }
}

void BulkCopy::Start() {
  const DbLibrary& db = Db();
  DBPROCESS* const handle = connection_.handle();
  std::string hint = "TABLOCK";
  auto* const hint_bytes = reinterpret_cast<BYTE*>(hint.data());
  connection_.Check(db.bcp_init(handle, kStage.data(), nullptr, nullptr, DB_IN) == SUCCEED &&
                    db.bcp_options(handle, BCPHINTS, hint_bytes, std::ssize(hint)) == SUCCEED);
  for (int i = 0; i <= std::ssize(plan_.columns); ++i) {
    // Send gives each value's place and size.
    const int type = i == 0 ? SYBINT8 : StageType(plan_.columns[i - 1].form).second;
    connection_.Check(db.bcp_bind(handle, nullptr, 0, 0, nullptr, 0, type, i + 1) == SUCCEED);
  }
}

void BulkCopy::Send(StagedRows& rows) {
  if (sent_ == 0) Start();
  const DbLibrary& db = Db();
  DBPROCESS* const handle = connection_.handle();
  int column = 0;
  for (const StagedRows::Cell& cell : rows.cells) {
    db.bcp_colptr(handle, reinterpret_cast<BYTE*>(rows.bytes.data() + cell.start), ++column);
    db.bcp_collen(handle, cell.size, column);
    if (column <= std::ssize(plan_.columns)) continue;
    connection_.Check(db.bcp_sendrow(handle) == SUCCEED);
    column = 0;
    ++sent_;
  }
}

void BulkCopy::Finish() {
  if (sent_ == 0) return;
  const DBINT taken = Db().bcp_done(connection_.handle());
  connection_.Check(taken != -1);
  // The count has 32 bits.
  if (taken == static_cast<DBINT>(sent_)) return;
  throw Error(ErrorKind::kSource, fmt::format("the server took {} of {}", FormatCount(taken),
                                              FormatCount(sent_, "row")));
}

}  // namespace tarn::mssql
