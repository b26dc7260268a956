#include "catalog/data_type.h"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "base/text.h"

namespace tarn {
namespace {

struct TypeNames {
  std::string_view sql;
  std::string_view ducklake;
  std::string_view aliases;
};

// In the order of TypeId.
constexpr auto kNames = std::to_array<TypeNames>({
    {"BOOLEAN", "boolean", "bool,logical"},
    {"TINYINT", "int8", "int1"},
    {"SMALLINT", "int16", "int2,int16,short"},
    {"INTEGER", "int32", "int,int4,int32,signed"},
    {"BIGINT", "int64", "int8,int64,long"},
    {"UTINYINT", "uint8", "uint8"},
    {"USMALLINT", "uint16", "uint16"},
    {"UINTEGER", "uint32", "uint32"},
    {"UBIGINT", "uint64", "uint64"},
    {"FLOAT", "float32", "float4,real"},
    {"DOUBLE", "float64", "float8,double precision"},
    {"DECIMAL", "decimal", "numeric,dec"},
    {"DATE", "date", ""},
    {"TIME", "time", "time without time zone"},
    {"TIMESTAMP", "timestamp", "datetime,timestamp without time zone"},
    {"TIMESTAMPTZ", "timestamptz", "timestamp with time zone"},
    {"VARCHAR", "varchar", "text,string,char,bpchar"},
    {"BLOB", "blob", "bytea,binary,varbinary"},
    {"JSON", "json", ""},
    {"UUID", "uuid", ""},
    {"LIST", "list", ""},
    {"STRUCT", "struct", ""},
    {"MAP", "map", ""},
});

const TypeNames& NamesOf(TypeId id) { return kNames.at(static_cast<size_t>(id)); }

// Reads "name" or "name(a, b)", where `is_named` says whether a type goes by a name.
template <typename Predicate>
std::optional<DataType> ParseType(std::string_view text, Predicate is_named) {
  text = Trim(text);
  const size_t open = text.find('(');
  std::vector<int> arguments;
  if (open != std::string_view::npos) {
    if (text.back() != ')') return std::nullopt;
    for (const std::string& item : SplitList(text.substr(open + 1, text.size() - open - 2))) {
      const char* const end = item.data() + item.size();
      if (std::from_chars(item.data(), end, arguments.emplace_back(-1)).ptr != end) return {};
    }
  }
  const std::string name = Lowercase(Trim(text.substr(0, open)));
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (!is_named(kNames.at(i), name)) continue;
    DataType type{.id = static_cast<TypeId>(i)};
    if (type.id == TypeId::kDecimal) {
      if (arguments.empty()) arguments = {18, 3};
      type.precision = arguments[0];
      type.scale = arguments.size() > 1 ? arguments[1] : 0;
      const bool fits = type.precision >= 1 && type.precision <= 38 && type.scale >= 0 &&
                        type.scale <= type.precision && arguments.size() <= 2;
      return fits ? std::optional(type) : std::nullopt;
    }
    // DuckDB ignores the length of text.
    if (arguments.empty() || type.id == TypeId::kText) return type;
  }
  return std::nullopt;
}

}  // namespace

bool DataType::operator==(const DataType& other) const = default;

std::string DataType::SqlName() const {
  switch (id) {
    case TypeId::kDecimal:
      return fmt::format("DECIMAL({},{})", precision, scale);
    case TypeId::kList:
      return children.at(0).type.SqlName() + "[]";
    case TypeId::kMap:
      return fmt::format("MAP({}, {})", children.at(0).type.SqlName(),
                         children.at(1).type.SqlName());
    case TypeId::kStruct: {
      std::vector<std::string> fields;
      fields.reserve(children.size());
      for (const Column& field : children) {
        fields.push_back(QuoteName(field.name) + " " + field.type.SqlName());
      }
      return fmt::format("STRUCT({})", Join(fields, ", "));
    }
    default:
      return std::string(NamesOf(id).sql);
  }
}

std::string DataType::DuckLakeName() const {
  if (id == TypeId::kDecimal) return Lowercase(SqlName());
  return std::string(NamesOf(id).ducklake);
}

std::optional<DataType> ParseSqlType(std::string_view name) {
  auto type = ParseType(name, [](const TypeNames& names, const std::string& wanted) {
    const std::string all = fmt::format(",{},{},", Lowercase(names.sql), names.aliases);
    return !wanted.empty() && all.find("," + wanted + ",") != std::string::npos;
  });
  return type && type->IsNested() ? std::nullopt : type;
}

std::optional<DataType> ParseDuckLakeType(std::string_view name) {
  return ParseType(name, [](const TypeNames& names, const std::string& wanted) {
    return names.ducklake == wanted;
  });
}

}  // namespace tarn
