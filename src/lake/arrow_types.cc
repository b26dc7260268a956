#include "lake/arrow_types.h"

#include <arrow/type.h>

#include "base/error.h"

namespace tarn {
namespace {

arrow::FieldVector ArrowFields(std::span<const Column> columns) {
  arrow::FieldVector fields;
  for (const Column& column : columns) {
    fields.push_back(arrow::field(column.name, ArrowType(column.type)));
  }
  return fields;
}

}  // namespace

std::shared_ptr<arrow::DataType> ArrowType(const DataType& type) {
  switch (type.id) {
    case TypeId::kBoolean:
      return arrow::boolean();
    case TypeId::kInt8:
      return arrow::int8();
    case TypeId::kInt16:
      return arrow::int16();
    case TypeId::kInt32:
      return arrow::int32();
    case TypeId::kInt64:
      return arrow::int64();
    case TypeId::kUInt8:
      return arrow::uint8();
    case TypeId::kUInt16:
      return arrow::uint16();
    case TypeId::kUInt32:
      return arrow::uint32();
    case TypeId::kUInt64:
      return arrow::uint64();
    case TypeId::kFloat:
      return arrow::float32();
    case TypeId::kDouble:
      return arrow::float64();
    case TypeId::kDecimal:
      return arrow::decimal128(type.precision, type.scale);
    case TypeId::kDate:
      return arrow::date32();
    case TypeId::kTime:
      return arrow::time64(arrow::TimeUnit::MICRO);
    case TypeId::kTimestamp:
      return arrow::timestamp(arrow::TimeUnit::MICRO);
    case TypeId::kTimestampTz:
      return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case TypeId::kText:
    case TypeId::kJson:
      return arrow::utf8();
    case TypeId::kBlob:
      return arrow::binary();
    case TypeId::kUuid:
      return arrow::fixed_size_binary(16);
    case TypeId::kList:
      return arrow::list(ArrowFields(type.children).at(0));
    case TypeId::kStruct:
      return arrow::struct_(ArrowFields(type.children));
    case TypeId::kMap:
      break;
  }
  return arrow::map(ArrowType(type.children.at(0).type), ArrowType(type.children.at(1).type));
}

std::shared_ptr<arrow::Schema> ArrowSchemaOf(std::span<const Column> columns) {
  return arrow::schema(ArrowFields(columns));
}

void Check(const arrow::Status& status) {
  if (status.ok()) return;
  throw Error(status.IsIOError() ? ErrorKind::kIo : ErrorKind::kData, status.message());
}

}  // namespace tarn
