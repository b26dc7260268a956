#include "connectors/mysql/load/inserts.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <mariadb/mysql.h>

#include <algorithm>
#include <bit>

#include "base/calendar.h"
#include "base/units.h"
#include "connectors/batch_column.h"
#include "connectors/mysql/load/refusals.h"
#include "connectors/mysql/load/types.h"
#include "connectors/target_sql.h"
#include "sql/scalar_text.h"

namespace tarn::mysql {
namespace {

// More would leave the server's processor cache, and fewer would wait for the network.
constexpr size_t kParametersAtOnce = 4096;
constexpr int64_t kBytesAtOnce = 1 << 20;

template <typename Number>
void Put(Number number, std::string& out, size_t size = sizeof(Number)) {
  out.append(reinterpret_cast<const char*>(&number), size);
}

void PutBytes(std::string_view bytes, std::string& out) {
  constexpr size_t kShort = 251;
  if (bytes.size() >= kShort) out += '\xfe';
  Put(bytes.size(), out, bytes.size() < kShort ? 1 : 8);
  out += bytes;
}

void PutDate(int64_t days, std::string& out) {
  const CivilDate date = DateOfDay(days);
  Put(date.year | (date.month << 16) | (date.day << 24), out);
}

void PutClock(int64_t micros, std::string& out) {
  const int64_t seconds = micros / kMicrosPerSecond;
  Put((seconds / 3600) | ((seconds / 60 % 60) << 8) | ((seconds % 60) << 16) |
          ((micros % kMicrosPerSecond) << 24),
      out, 7);
}

uint16_t WireTypeOf(TypeId id) {
  constexpr uint16_t kUnsigned = 0x8000;
  static const std::map<TypeId, uint16_t> kTypes = {
      {TypeId::kInt64, MYSQL_TYPE_LONGLONG},
      {TypeId::kUInt64, MYSQL_TYPE_LONGLONG | kUnsigned},
      {TypeId::kFloat, MYSQL_TYPE_FLOAT},
      {TypeId::kDouble, MYSQL_TYPE_DOUBLE},
      {TypeId::kDecimal, MYSQL_TYPE_NEWDECIMAL},
      {TypeId::kDate, MYSQL_TYPE_DATE},
      {TypeId::kTime, MYSQL_TYPE_TIME},
      {TypeId::kTimestamp, MYSQL_TYPE_DATETIME},
      {TypeId::kTimestampTz, MYSQL_TYPE_DATETIME},
      {TypeId::kText, MYSQL_TYPE_STRING},
      {TypeId::kJson, MYSQL_TYPE_STRING},
      {TypeId::kBlob, MYSQL_TYPE_BLOB}};
  return kTypes.at(id);
}

void PutValue(const DataType& type, const BatchColumn& values, int64_t row, std::string& out) {
  switch (type.id) {
    case TypeId::kInt64:
    case TypeId::kUInt64:
    case TypeId::kDouble:
      return Put(values.At<uint64_t>(row), out);
    case TypeId::kFloat:
      return Put(values.At<float>(row), out);
    case TypeId::kDecimal: {
      const size_t start = out.size();
      out += '\0';
      AppendDecimal(values.At<Int128>(row), type.scale, out);
      out[start] = static_cast<char>(out.size() - start - 1);
      return;
    }
    case TypeId::kDate:
      out += '\4';
      return PutDate(values.At<int32_t>(row), out);
    case TypeId::kTime:
      out.append("\14\0\0\0\0\0", 6);  // Its size, its sign and its days.
      return PutClock(values.At<int64_t>(row), out);
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz: {
      const int64_t days = FloorDivide(values.At<int64_t>(row), kMicrosPerDay);
      out += '\13';
      PutDate(days, out);
      return PutClock(values.At<int64_t>(row) - (days * kMicrosPerDay), out);
    }
    default:
      return PutBytes(values.Bytes(row), out);
  }
}

void RefuseSilentChanges(const LoadedColumn& column, const BatchColumn& values,
                         const LoadBatch& batch) {
  const SilentChanges changes(column.target);
  const DataType& type = column.form.type;
  std::string number;
  for (int64_t row = 0; changes.possible() && row < batch.rows->num_rows(); ++row) {
    if (values.IsNull(row)) continue;
    number.clear();
    if (type.id == TypeId::kDecimal) AppendDecimal(values.At<Int128>(row), type.scale, number);
    const std::string_view value = number.empty() ? values.Bytes(row) : number;
    if (const std::string_view fault = changes.FaultOf(value); !fault.empty())
      throw RefusedValue(column.target, batch.first_row + row, value, fault);
  }
}

class Encoder {
 public:
  Encoder(const LoadPlan& plan, const LoadBatch& batch) : plan_(plan) {
    for (const LoadedColumn& column : plan.columns) {
      const BatchColumn& values =
          columns_.emplace_back(*batch.rows->column_data(static_cast<int>(columns_.size())));
      Put(WireTypeOf(column.form.type.id), types_);
      RefuseSilentChanges(column, values, batch);
    }
  }

  // Gives up, with nothing, once several rows have taken more than `most_bytes`.
  std::string Encode(int64_t start, int64_t count, int64_t most_bytes) const {
    std::string out("\0\0\0\0\0\1\0\0\0", 9);  // The statement, no cursor, and one run.
    size_t null_bit = out.size() * 8;
    out.append(((count * columns_.size()) + 7) / 8, '\0');
    out += '\1';  // Types follow.
    for (int64_t row = 0; row < count; ++row) out += types_;
    for (int64_t row = start; row < start + count; ++row) {
      for (size_t i = 0; i < columns_.size(); ++i, ++null_bit) {
        if (columns_[i].IsNull(row)) {
          out[null_bit / 8] = static_cast<char>(out[null_bit / 8] | (1 << (null_bit % 8)));
        } else {
          PutValue(plan_.columns[i].form.type, columns_[i], row, out);
        }
      }
      if (count > 1 && std::ssize(out) >= most_bytes) return "";
    }
    return out;
  }

 private:
  const LoadPlan& plan_;
  std::vector<BatchColumn> columns_;
  std::string types_;
};

}  // namespace

std::vector<InsertPacket> EncodeInserts(const LoadPlan& plan, const LoadBatch& batch,
                                        int64_t most_bytes) {
  const Encoder encoder(plan, batch);
  std::vector<InsertPacket> packets;
  // Counts are powers of two, so that a few prepared statements serve all.
  size_t most_rows = std::max<size_t>(1, kParametersAtOnce / plan.columns.size());
  for (int64_t row = 0; row < batch.rows->num_rows();) {
    const auto count = static_cast<int64_t>(
        std::bit_floor(std::min<size_t>(most_rows, batch.rows->num_rows() - row)));
    std::string bytes = encoder.Encode(row, count, std::min(kBytesAtOnce, most_bytes));
    if (bytes.empty()) {
      most_rows = count / 2;
      continue;
    }
    if (std::ssize(bytes) >= most_bytes) {
      throw Error(ErrorKind::kData,
                  fmt::format("row {} takes {}, and the server accepts {}",
                              FormatCount(batch.first_row + row), FormatSize(std::ssize(bytes)),
                              FormatSize(most_bytes)))
          .WithHint("raise the server's max_allowed_packet");
    }
    packets.push_back(
        {.first_row = batch.first_row + row, .rows = count, .bytes = std::move(bytes)});
    row += count;
  }
  return packets;
}

std::string InsertSql(const LoadPlan& plan, const std::string& table, int64_t rows) {
  const ColumnLists columns(plan, Backquote);
  const std::vector<std::string> tuples(rows, "(" + columns.All("?") + ")");
  return fmt::format("INSERT INTO {} ({}) VALUES {}", table, columns.All(), Join(tuples, ","));
}

void Inserter::Send(std::vector<InsertPacket>& packets) {
  for (InsertPacket& packet : packets) {
    try {
      RunStrictly(connection_, [&] {
        uint32_t& id = statements_[packet.rows];
        if (id == 0) id = connection_.Prepare(InsertSql(plan_, table_, packet.rows));
        std::memcpy(packet.bytes.data(), &id, sizeof id);
        connection_.ExecutePrepared(packet.bytes);
      });
    } catch (Error& error) {
      if (error.kind() != ErrorKind::kData) throw;
      const std::string first = FormatCount(packet.first_row);
      error.AddContext(packet.rows == 1
                           ? "row " + first
                           : fmt::format("among rows {} to {}", first,
                                         FormatCount(packet.first_row + packet.rows - 1)));
      throw;
    }
  }
}

}  // namespace tarn::mysql
