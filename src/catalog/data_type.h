#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tarn {

enum class TypeId : uint8_t {
  kBoolean,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kTime,         // Microseconds, as are the next two.
  kTimestamp,    // Without a zone.
  kTimestampTz,  // An instant.
  kText,
  kBlob,
  kJson,
  kUuid,
  kList,    // One child, "element".
  kStruct,  // A child per field.
  kMap,     // Two children, "key" and "value".
};

struct Column;

// A type that Parquet, DuckLake and DuckDB all hold exactly.
struct DataType {
  TypeId id = TypeId::kText;
  int precision = 0;  // Of a decimal, as is the scale.
  int scale = 0;
  std::vector<Column> children;

  bool operator==(const DataType& other) const;

  bool IsInteger() const { return id >= TypeId::kInt8 && id <= TypeId::kUInt64; }
  bool IsFloat() const { return id == TypeId::kFloat || id == TypeId::kDouble; }
  bool IsTimestamp() const { return id == TypeId::kTimestamp || id == TypeId::kTimestampTz; }
  bool IsNested() const { return id >= TypeId::kList; }

  // As DuckDB spells it, fit for a CAST: "BIGINT", "DECIMAL(10,2)", "VARCHAR[]".
  std::string SqlName() const;
  // As ducklake_column spells it, without children.
  std::string DuckLakeName() const;
};

// Every column may hold NULL.
struct Column {
  std::string name;
  DataType type;

  bool operator==(const Column& other) const = default;
};

// Reads a type that is not nested by any of DuckDB's names for it, in any case.
std::optional<DataType> ParseSqlType(std::string_view name);
std::optional<DataType> ParseDuckLakeType(std::string_view name);

}  // namespace tarn
