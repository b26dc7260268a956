#include "lake/parquet/file_format.h"

#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/properties.h>

#include <utility>

#include "lake/arrow_types.h"

namespace tarn {

FileFormat::FileFormat(TableLayout layout, Compression compression)
    : layout_(std::move(layout)),
      compression_(compression),
      stored_columns_(layout_.StoredColumns()),
      properties_(parquet::WriterProperties::Builder()
                      .compression(compression.codec)
                      ->compression_level(compression.level)
                      ->enable_store_decimal_as_integer()
                      ->disable_write_page_index()
                      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
                      ->build()) {
  std::vector<Column> stored;
  arrow::FieldVector annotated;
  std::vector<int64_t> ids = layout_.ColumnIds();
  for (const size_t column : stored_columns_) {
    stored.push_back(layout_.columns[column]);
    annotated.push_back(AnnotatedField(stored.back(), ids[column]));
  }
  stored_schema_ = ArrowSchemaOf(stored);
  const arrow::Schema schema(annotated);
  Check(parquet::arrow::ToParquetSchema(&schema, *properties_, &parquet_schema_));
}

// The field with what only the file's schema states: its id, and whether it is JSON or a UUID.
std::shared_ptr<arrow::Field> FileFormat::AnnotatedField(const Column& column, int64_t& next_id) {
  const int64_t id = next_id++;
  arrow::FieldVector children;
  for (const Column& child : column.type.children) {
    children.push_back(AnnotatedField(child, next_id));
  }
  if (children.empty()) leaves_.push_back({.column_id = id, .type = column.type});

  std::shared_ptr<arrow::DataType> type = ArrowType(column.type);
  if (column.type.id == TypeId::kJson) type = arrow::extension::json();
  if (column.type.id == TypeId::kUuid) type = arrow::extension::uuid();
  if (column.type.id == TypeId::kList) type = arrow::list(children[0]);
  if (column.type.id == TypeId::kStruct) type = arrow::struct_(children);
  if (column.type.id == TypeId::kMap) {
    type = std::make_shared<arrow::MapType>(children[0]->WithNullable(false), children[1]);
  }
  return arrow::field(column.name, type, true,
                      arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(id)}));
}

}  // namespace tarn
