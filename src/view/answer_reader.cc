#include "view/answer_reader.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/builder_binary.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <array>
#include <charconv>
#include <vector>

#include "lake/arrow_types.h"

namespace tarn {
namespace {

constexpr int64_t kBatchRows = 65'536;
constexpr int64_t kBatchBytes = int64_t{4} << 20;

// DuckDB sends a UUID as its text.
std::vector<Column> AsSent(std::vector<Column> columns) {
  for (Column& column : columns) {
    if (column.type.id == TypeId::kUuid) column.type = {};
    column.type.children = AsSent(std::move(column.type.children));
  }
  return columns;
}

std::shared_ptr<arrow::ArrayData> ParseUuids(const arrow::StringArray& texts) {
  std::array<uint8_t, 16> bytes = {};
  arrow::FixedSizeBinaryBuilder builder(arrow::fixed_size_binary(bytes.size()));
  for (const std::optional<std::string_view> text : texts) {
    if (!text) {
      Check(builder.AppendNull());
      continue;
    }
    const char* next = text->data();
    for (uint8_t& byte : bytes) {
      if (*next == '-') ++next;
      next = std::from_chars(next, next + 2, byte, 16).ptr;
    }
    Check(builder.Append(bytes.data()));
  }
  return Unwrap(builder.Finish())->data();
}

std::shared_ptr<arrow::ArrayData> Conform(const std::shared_ptr<arrow::ArrayData>& sent,
                                          const std::shared_ptr<arrow::DataType>& type) {
  if (sent->type->Equals(type)) return sent;
  if (type->num_fields() == 0) return ParseUuids(arrow::StringArray(sent));
  auto data = sent->Copy();
  data->type = type;
  for (int i = 0; i < type->num_fields(); ++i) {
    data->child_data[i] = Conform(sent->child_data[i], type->field(i)->type());
  }
  return data;
}

}  // namespace

AnswerReader::AnswerReader(SqlSession& session, const std::string& query,
                           std::span<const Column> columns)
    : result_(session.Query(query)),
      schema_(ArrowSchemaOf(columns)),
      sent_schema_(ArrowSchemaOf(AsSent({columns.begin(), columns.end()}))) {}

std::shared_ptr<arrow::RecordBatch> AnswerReader::Next() {
  arrow::RecordBatchVector parts;
  for (int64_t rows = 0, bytes = 0; !ended_ && rows < kBatchRows && bytes < kBatchBytes;) {
    ArrowOwner<ArrowArray> array = result_.Next();
    ended_ = !array;
    if (ended_ || array->length == 0) continue;
    parts.push_back(Unwrap(arrow::ImportRecordBatch(array.get(), sent_schema_)));
    rows += parts.back()->num_rows();
    bytes += arrow::util::TotalBufferSize(*parts.back());
  }
  if (parts.empty()) return nullptr;
  const auto sent = parts.size() == 1 ? parts[0] : Unwrap(arrow::ConcatenateRecordBatches(parts));
  arrow::ArrayDataVector columns = sent->column_data();
  for (int i = 0; i < schema_->num_fields(); ++i)
    columns[i] = Conform(columns[i], schema_->field(i)->type());
  return arrow::RecordBatch::Make(schema_, sent->num_rows(), std::move(columns));
}

}  // namespace tarn
