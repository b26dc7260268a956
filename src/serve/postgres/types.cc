#include "serve/postgres/types.h"

#include <algorithm>
#include <array>

namespace tarn::pgwire {
namespace {

constexpr auto kTypes = std::to_array<Type>({
    {16, 1000, "bool", "boolean", 1, 'B', Wire::kBool, "BOOLEAN"},
    {17, 1001, "bytea", "bytea", -1, 'U', Wire::kBytea, "BLOB"},
    {20, 1016, "int8", "bigint", 8, 'N', Wire::kInt8, "BIGINT"},
    {21, 1005, "int2", "smallint", 2, 'N', Wire::kInt2, "SMALLINT"},
    {23, 1007, "int4", "integer", 4, 'N', Wire::kInt4, "INTEGER"},
    {25, 1009, "text", "text", -1, 'S', Wire::kText, "VARCHAR"},
    {114, 199, "json", "json", -1, 'U', Wire::kJson, "JSON"},
    {700, 1021, "float4", "real", 4, 'N', Wire::kFloat4, "FLOAT"},
    {701, 1022, "float8", "double precision", 8, 'N', Wire::kFloat8, "DOUBLE"},
    {1082, 1182, "date", "date", 4, 'D', Wire::kDate, "DATE"},
    {1083, 1183, "time", "time without time zone", 8, 'D', Wire::kTime, "TIME"},
    {1114, 1115, "timestamp", "timestamp without time zone", 8, 'D', Wire::kTimestamp, "TIMESTAMP"},
    {1184, 1185, "timestamptz", "timestamp with time zone", 8, 'D', Wire::kTimestampTz,
     "TIMESTAMP WITH TIME ZONE"},
    {1186, 1187, "interval", "interval", 16, 'T', Wire::kInterval, "INTERVAL"},
    {1700, 1231, "numeric", "numeric", -1, 'N', Wire::kNumeric, "DECIMAL"},
    {2950, 2951, "uuid", "uuid", 16, 'U', Wire::kUuid, "UUID"},
    {18, 1002, "char", "\"char\"", 1, 'Z', Wire::kText, "VARCHAR"},
    {19, 1003, "name", "name", 64, 'S', Wire::kText, "VARCHAR"},
    {26, 1028, "oid", "oid", 4, 'N', Wire::kOid, "UINTEGER"},
    {1042, 1014, "bpchar", "character", -1, 'S', Wire::kText, "VARCHAR"},
    {1043, 1015, "varchar", "character varying", -1, 'S', Wire::kText, "VARCHAR"},
    {3802, 3807, "jsonb", "jsonb", -1, 'U', Wire::kJsonb, "JSON"},
});

template <typename Predicate>
const Type* Find(Predicate predicate) {
  const auto* found = std::ranges::find_if(kTypes, predicate);
  return found == kTypes.end() ? nullptr : found;
}

}  // namespace

std::span<const Type> Types() { return kTypes; }

const Type& TypeWith(Wire wire) { return *std::ranges::find(kTypes, wire, &Type::wire); }

const Type* FindType(uint32_t oid) {
  return Find([&](const Type& type) { return type.oid == oid || type.array_oid == oid; });
}

const Type* FindType(std::string_view name) {
  return Find([&](const Type& type) { return type.name == name || type.sql_name == name; });
}

}  // namespace tarn::pgwire
