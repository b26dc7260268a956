#include "connectors/mssql/types.h"

#include <fmt/format.h>

#include <map>

#include "base/calendar.h"
#include "connectors/target_sql.h"

namespace tarn::mssql {
namespace {

ValueForm Integers(int64_t least, int64_t most) {
  return {.type = {.id = TypeId::kInt64}, .least = least, .most = most};
}

ValueForm Decimals(int precision, int scale) {
  return {.type = {.id = TypeId::kDecimal, .precision = precision, .scale = scale}};
}

ValueForm Floats(TypeId id) {
  return {.type = {.id = id}, .holds_nan = false, .holds_infinity = false};
}

ValueForm Timestamps(const std::string& name, int digits, const QueryColumn& source) {
  const TypeId usual = name == "datetimeoffset" ? TypeId::kTimestampTz : TypeId::kTimestamp;
  ValueForm form = CalendarForm(source.type.IsTimestamp() ? source.type.id : usual,
                                name == "datetime" ? 3 : digits);
  if (name == "datetime")
    form.least = DayOfDate({.year = 1753, .month = 1, .day = 1}) * kMicrosPerDay;
  if (name == "smalldatetime") {
    form.least = DayOfDate({.year = 1900, .month = 1, .day = 1}) * kMicrosPerDay;
    form.most = (DayOfDate({.year = 2079, .month = 6, .day = 7}) * kMicrosPerDay) - 1;
    form.time_step = 60 * kMicrosPerSecond;
  }
  return form;
}

}  // namespace

std::string DeclaredTypeFor(const QueryColumn& column, bool in_key) {
  static const std::map<TypeId, std::string> kNames = {{TypeId::kBoolean, "bit"},
                                                       {TypeId::kInt8, "smallint"},
                                                       {TypeId::kInt16, "smallint"},
                                                       {TypeId::kInt32, "int"},
                                                       {TypeId::kInt64, "bigint"},
                                                       {TypeId::kUInt8, "tinyint"},
                                                       {TypeId::kUInt16, "int"},
                                                       {TypeId::kUInt32, "bigint"},
                                                       {TypeId::kUInt64, "decimal(20,0)"},
                                                       {TypeId::kFloat, "real"},
                                                       {TypeId::kDouble, "float"},
                                                       {TypeId::kDate, "date"},
                                                       {TypeId::kTime, "time(6)"},
                                                       {TypeId::kTimestamp, "datetime2(6)"},
                                                       {TypeId::kTimestampTz, "datetimeoffset(6)"},
                                                       {TypeId::kUuid, "uniqueidentifier"}};
  const DataType& type = column.type;
  if (kNames.contains(type.id)) return kNames.at(type.id);
  if (type.id == TypeId::kDecimal) return fmt::format("decimal({},{})", type.precision, type.scale);
  // A key has at most 900 bytes.
  if (type.id == TypeId::kBlob) return in_key ? "varbinary(900)" : "varbinary(max)";
  return in_key ? "nvarchar(450) COLLATE Latin1_General_100_BIN2" : "nvarchar(max)";
}

ValueForm FormFor(const TargetColumn& target, const QueryColumn& source) {
  static const std::map<std::string, ValueForm> kForms = {
      {"bit", Integers(0, 1)},
      {"tinyint", Integers(0, UINT8_MAX)},
      {"smallint", Integers(INT16_MIN, INT16_MAX)},
      {"int", Integers(INT32_MIN, INT32_MAX)},
      {"bigint", Integers(INT64_MIN, INT64_MAX)},
      {"smallmoney", Decimals(10, 4)},
      {"money", Decimals(19, 4)},
      {"real", Floats(TypeId::kFloat)},
      {"float", Floats(TypeId::kDouble)},
      {"date", CalendarForm(TypeId::kDate, 0)},
      {"uniqueidentifier", {.type = {.id = TypeId::kUuid}}},
      {"json", {.type = {.id = TypeId::kJson}}}};
  const std::string name = BaseTypeName(target.declared);
  if (kForms.contains(name)) return kForms.at(name);
  const std::vector<int> sizes = TypeArguments(target.declared);
  const int size = sizes.empty() ? 0 : sizes[0];
  if (name == "decimal" || name == "numeric") return Decimals(size, sizes.at(1));
  if (name == "time") return CalendarForm(TypeId::kTime, size);
  if (name.find("datetime") != std::string::npos) return Timestamps(name, size, source);
  if (name.ends_with("binary") || name == "image")
    return {.type = {.id = TypeId::kBlob}, .max_length = size, .length_unit = LengthUnit::kBytes};
  // A varchar counts bytes, which are never fewer. The server refuses the rest.
  return {.max_length = size, .length_unit = LengthUnit::kUtf16Units};
}

}  // namespace tarn::mssql
