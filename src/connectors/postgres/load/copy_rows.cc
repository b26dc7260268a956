#include "connectors/postgres/load/copy_rows.h"

#include <arrow/array/data.h>
#include <fmt/format.h>
#include <libpq-fe.h>

#include <algorithm>
#include <charconv>
#include <mutex>

#include "base/interrupt.h"
#include "base/socket.h"
#include "base/units.h"
#include "connectors/ordered_feed.h"
#include "sql/arrow_schema.h"

namespace tarn::postgres {
namespace {

constexpr int kBetweenChecks = 100;  // Milliseconds.

// One COPY FROM STDIN.
class CopyStream {
 public:
  CopyStream(Transaction& transaction, const std::string& statement, bool binary)
      : transaction_(&transaction), binary_(binary) {
    transaction.Query(statement);
    PQsetnonblocking(link(), 1);
    using std::string_view_literals::operator""sv;
    if (binary) Send("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0"sv);
  }

  void Write(std::string_view bytes, int64_t first_row, int64_t count) {
    rows_of_lines_.emplace_back(lines_ + 1, first_row);
    lines_ += count;
    Send(bytes);
  }

  // Without counting its rows.
  void Send(std::string_view bytes) {
    // The server copies each message whole, and then parses it, best from its cache.
    constexpr size_t kLongestMessage = 64 << 10;
    for (size_t start = 0; start < bytes.size(); start += kLongestMessage) {
      const std::string_view message = bytes.substr(start, kLongestMessage);
      if (PQputCopyData(link(), message.data(), static_cast<int>(message.size())) != 1) {
        throw transaction_->connection().Failure();
      }
      Flush();
    }
  }

  void Finish() {
    Connection& connection = transaction_->connection();
    if (binary_) Send("\xff\xff");
    if (PQputCopyEnd(link(), nullptr) != 1) throw connection.Failure();
    Flush();
    PQsetnonblocking(link(), 0);
    for (;;) {
      while (PQisBusy(link()) != 0)
        connection.AwaitInput(std::chrono::milliseconds(kBetweenChecks));
      const Result result(PQgetResult(link()));
      if (result.get() == nullptr) return;
      if (PQresultStatus(result.get()) == PGRES_COMMAND_OK) continue;
      Error error = transaction_->Explain(connection.Failure(result.get()));
      const char* const context = PQresultErrorField(result.get(), PG_DIAG_CONTEXT);
      if (error.kind() == ErrorKind::kData && context != nullptr) AddPlace(context, error);
      throw Error(error);
    }
  }

 private:
  PGconn* link() const { return transaction_->connection().get(); }

  void Flush() {
    for (int status = 0; (status = PQflush(link())) != 0;) {
      if (status < 0) throw transaction_->connection().Failure();
      WaitForSocket(PQsocket(link()), false, kBetweenChecks);
      ThrowIfInterrupted();
    }
  }

  // The server says "COPY t, line 5, column c", and counts just this stream's rows.
  void AddPlace(std::string_view context, Error& error) const {
    constexpr std::string_view kLine = ", line ";
    constexpr std::string_view kColumn = ", column ";
    const size_t start = context.find(kLine, context.find("COPY "));
    if (start == std::string_view::npos) return;
    int64_t line = 0;
    const char* const end = context.data() + context.size();
    std::string_view rest(std::from_chars(&context[start + kLine.size()], end, line).ptr, end);
    if (line < 1 || line > lines_) return;
    const auto& [first_line, first_row] =
        *std::prev(std::ranges::upper_bound(rows_of_lines_, std::pair(line, INT64_MAX)));
    std::string place = "row " + FormatCount(first_row + line - first_line);
    if (rest.starts_with(kColumn)) {
      rest.remove_prefix(kColumn.size());
      place = fmt::format("column '{}', {}", rest.substr(0, rest.find(": \"")), place);
    }
    error.AddContext(place);
  }

  Transaction* transaction_;
  bool binary_;
  int64_t lines_ = 0;
  std::vector<std::pair<int64_t, int64_t>> rows_of_lines_;  // At the start of each batch.
};

class ExtremeFinder {
 public:
  explicit ExtremeFinder(const LoadPlan& plan) : plan_(&plan) {}

  void Add(const arrow::RecordBatch& rows) {
    for (int i = 0; i < rows.num_columns(); ++i) {
      const LoadedColumn& column = plan_->columns[i];
      if (!column.target.has_default) continue;
      const TypeId type = column.form.type.id;
      if (type == TypeId::kInt16) Add<int16_t>(column.target.name, *rows.column_data(i));
      if (type == TypeId::kInt32) Add<int32_t>(column.target.name, *rows.column_data(i));
      if (type == TypeId::kInt64) Add<int64_t>(column.target.name, *rows.column_data(i));
      if (type == TypeId::kDecimal && column.form.type.scale == 0)
        Add<Int128>(column.target.name, *rows.column_data(i));
    }
  }
  LoadedExtremes Take() { return std::move(all_); }

 private:
  template <typename Integer>
  void Add(const std::string& name, const arrow::ArrayData& values) {
    Extremes found;
    const uint8_t* const numbers = values.buffers[1]->data();
    const bool all_valid = !values.MayHaveNulls();
    for (int64_t i = 0; i < values.length; ++i) {
      if (!all_valid && !values.IsValid(i)) continue;
      const auto number = static_cast<int64_t>(
          std::clamp<Int128>(LoadValue<Integer>(numbers, values.offset + i), INT64_MIN, INT64_MAX));
      found = {.least = std::min(found.least, number), .most = std::max(found.most, number)};
    }
    const std::scoped_lock lock(mutex_);
    Extremes& kept = all_[name];
    kept = {.least = std::min(kept.least, found.least), .most = std::max(kept.most, found.most)};
  }

  const LoadPlan* plan_;
  std::mutex mutex_;
  LoadedExtremes all_;
};

}  // namespace

LoadedExtremes CopyRows(std::span<Transaction* const> streams, const std::string& statement,
                        const LoadPlan& plan, const RowEncoder& encoder, RowFeed& rows) {
  ExtremeFinder extremes(plan);
  if (streams.size() > 1) {
    rows.Share(static_cast<int>(streams.size()), [&](int worker) {
      CopyStream stream(*streams[worker], statement, encoder.binary());
      std::string buffer;
      while (const std::optional<LoadBatch> batch = rows.Next()) {
        extremes.Add(*batch->rows);
        stream.Write(encoder.Encode(*batch, buffer), batch->first_row, batch->rows->num_rows());
      }
      stream.Finish();
    });
    return extremes.Take();
  }
  struct Encoded {
    std::string bytes;
    int64_t first_row;
    int64_t count;
  };
  CopyStream stream(*streams[0], statement, encoder.binary());
  WriteInOrder(
      rows, plan.threads,
      [&](const LoadBatch& batch) {
        thread_local std::string buffer;
        extremes.Add(*batch.rows);
        return Encoded{.bytes = std::string(encoder.Encode(batch, buffer)),
                       .first_row = batch.first_row,
                       .count = batch.rows->num_rows()};
      },
      [&](const Encoded& encoded) {
        stream.Write(encoded.bytes, encoded.first_row, encoded.count);
      });
  stream.Finish();
  return extremes.Take();
}

void PassRows(Transaction& from, const std::string& copy_out, Transaction& to,
              const std::string& copy_in) {
  constexpr size_t kBytesAtOnce = 256 << 10;
  CopyStream stream(to, copy_in, /*binary=*/false);
  std::string rows;
  from.connection().StartCopy(copy_out);
  from.connection().ReadCopy([&](std::string_view row) {
    rows += row;
    if (rows.size() < kBytesAtOnce) return;
    stream.Send(rows);
    rows.clear();
  });
  stream.Send(rows);
  stream.Finish();
}

}  // namespace tarn::postgres
