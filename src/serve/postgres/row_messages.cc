#include "serve/postgres/row_messages.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "serve/postgres/column_writer.h"
#include "serve/postgres/wire.h"

namespace tarn::pgwire {
namespace {

constexpr size_t kMostColumns = INT16_MAX;
constexpr size_t kLongestRow = size_t{1} << 30;
constexpr size_t kBytesAtOnce = size_t{64} << 10;

std::vector<ColumnWriter> WritersOf(const ValuePrinter& table, const std::vector<bool>& formats) {
  const size_t count = table.children().size();
  if (count > kMostColumns) {
    throw Error(ErrorKind::kQuery, fmt::format("a result has at most {} columns", kMostColumns));
  }
  if (formats.size() > 1 && formats.size() != count) {
    throw Error(
        ErrorKind::kQuery,
        fmt::format("the query has {} columns, and the client expects {}", count, formats.size()))
        .WithHint("prepare the statement again");
  }
  std::vector<ColumnWriter> writers;
  for (size_t i = 0; i < count; ++i)
    writers.emplace_back(table.children()[i], IsBinary(formats, i));
  return writers;
}

void Describe(std::string_view name, const ColumnWriter& column, Message& message) {
  message.Text(name).Int32(0).Int16(0).Int32(column.oid()).Int16(column.bytes());
  message.Int32(column.modifier()).Int16(column.binary() ? 1 : 0);
}

class RowWriter : public RowEncoder {
 public:
  explicit RowWriter(std::vector<bool> formats) : formats_(std::move(formats)) {}

  std::string Name() const override { return fmt::format("postgresql {}", formats_); }

  void Write(SqlSession& session, const std::string& query, const ByteSink& sink) const override {
    QueryResult result = session.Query(query);
    const ValuePrinter table(*result.Schema());
    const std::vector<ColumnWriter> columns = WritersOf(table, formats_);
    const auto count = static_cast<int>(columns.size());
    Message description('T');
    description.Int16(count);
    for (int i = 0; i < count; ++i) Describe(table.children()[i].name(), columns[i], description);
    std::string out = description.Finish();
    const std::string opening = Message('D').Int16(count).Finish();
    while (const ArrowOwner<ArrowArray> batch = result.Next()) {
      for (int64_t row = 0; row < batch->length; ++row) {
        const size_t start = out.size();
        out += opening;
        for (int i = 0; i < count; ++i) columns[i].Append(*batch->children[i], row, out);
        if (out.size() - start > kLongestRow) {
          throw Error(ErrorKind::kQuery, "a row is longer than the protocol's limit of 1 GiB");
        }
        postgres::Put(static_cast<uint32_t>(out.size() - start - 1), &out[start + 1]);
        if (out.size() >= kBytesAtOnce) {
          sink(out);
          out.clear();
        }
      }
    }
    sink(out);
  }

 private:
  std::vector<bool> formats_;
};

}  // namespace

std::shared_ptr<const RowEncoder> RowMessages(std::vector<bool> formats) {
  return std::make_shared<RowWriter>(std::move(formats));
}

std::string DescribeRows(SqlSession& session, const std::string& query) {
  const ValuePrinter table(*session.Query(fmt::format("FROM ({}) LIMIT 0", query)).Schema());
  const std::vector<ColumnWriter> columns = WritersOf(table, {});
  // A subquery renames columns that share a name.
  const TextRows names = session.QueryText(fmt::format("DESCRIBE ({})", query));
  Message description('T');
  description.Int16(static_cast<int>(columns.size()));
  for (size_t i = 0; i < columns.size(); ++i) Describe(*names.at(i)[0], columns[i], description);
  return description.Finish();
}

std::vector<ResultColumn> ColumnsOf(std::string_view row_description) {
  Fields fields(row_description.substr(kHeaderBytes));
  std::vector<ResultColumn> columns(fields.Int16());
  for (ResultColumn& column : columns) {
    column.name = fields.Text();
    fields.Bytes(6);
    column.type = fields.Int32();
    fields.Int16();
    column.modifier = fields.Int32();
    fields.Int16();
  }
  return columns;
}

}  // namespace tarn::pgwire
