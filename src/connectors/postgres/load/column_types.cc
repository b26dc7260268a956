#include "connectors/postgres/load/column_types.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/calendar.h"

namespace tarn::postgres {
namespace {

constexpr int kHeaderBytes = 4;  // What a modifier counts besides a length.

constexpr auto kTypesWithTimes = std::to_array<std::string_view>(
    {"timetz", "tsrange", "tstzrange", "tsmultirange", "tstzmultirange"});

constexpr std::string_view kBaseTypeSql = R"(
WITH RECURSIVE walk(oid, modifier, element, depth) AS (
  SELECT {}::oid, {}, 0::oid, 0
  UNION ALL
  SELECT coalesce(e.oid, t.typbasetype), CASE WHEN modifier < 0 THEN t.typtypmod ELSE modifier END,
    coalesce(e.oid, element), depth + 1
  FROM walk JOIN pg_catalog.pg_type t USING (oid)
  LEFT JOIN pg_catalog.pg_type e ON e.oid = t.typelem AND e.typarray = t.oid AND element = 0
  WHERE t.typtype = 'd' OR e.oid IS NOT NULL)
SELECT typname, modifier, element FROM walk JOIN pg_catalog.pg_type USING (oid)
ORDER BY depth DESC LIMIT 1)";

// A sync stores an interval so.
bool IsLakeInterval(const DataType& type) {
  return type.SqlName() == R"(STRUCT("months" INTEGER, "days" INTEGER, "microseconds" BIGINT))";
}

std::string_view LeafSqlType(const QueryColumn& column) {
  const std::string_view name = column.sql_type;
  return column.type.id == TypeId::kList ? name.substr(0, name.rfind('[')) : name;
}

std::string ScalarType(const DataType& type, std::string_view sql_type) {
  if (sql_type == "INTERVAL" || IsLakeInterval(type)) return "interval";
  if (sql_type.ends_with("HUGEINT") && !type.IsNested()) return "numeric(39,0)";
  if (sql_type == "BIGNUM") return "numeric";
  if (sql_type == "BIT") return "bit varying";
  if (sql_type == "TIME WITH TIME ZONE") return "time with time zone";
  if (type.IsNested()) return "jsonb";
  if (type.id == TypeId::kDecimal) return fmt::format("numeric({},{})", type.precision, type.scale);
  // In the order of TypeId.
  constexpr auto kNames = std::to_array<const char*>({"boolean",
                                                      "smallint",
                                                      "smallint",
                                                      "integer",
                                                      "bigint",
                                                      "smallint",
                                                      "integer",
                                                      "bigint",
                                                      "numeric(20,0)",
                                                      "real",
                                                      "double precision",
                                                      "",
                                                      "date",
                                                      "time without time zone",
                                                      "timestamp without time zone",
                                                      "timestamp with time zone",
                                                      "text",
                                                      "bytea",
                                                      "json",
                                                      "uuid"});
  return kNames.at(static_cast<size_t>(type.id));
}

int64_t StepOfPrecision(int digits) {
  return digits < 0 || digits >= 6 ? 1 : 10 * StepOfPrecision(digits + 1);
}

void LimitInterval(int modifier, Carriage& carriage) {
  if (modifier < 0) return;
  const auto has = [&](int field) { return ((modifier >> 16) & (1 << field)) != 0; };
  enum Unit : uint8_t { kMonth = 1, kDay = 3, kHour = 10, kMinute = 11, kSecond = 12 };
  if (has(kSecond)) {
    carriage.micro_step = StepOfPrecision(modifier & 0xffff);
  } else if (has(kMinute) || has(kHour)) {
    carriage.micro_step = has(kMinute) ? 60 * kMicrosPerSecond : kMicrosPerHour;
  } else {
    carriage.micro_step = 0;
    carriage.day_step = has(kDay) ? 1 : 0;
    carriage.month_step = has(kDay) || has(kMonth) ? 1 : 12;
  }
}

void CarryNumeric(int modifier, const DataType& source, bool is_huge, Carriage& carriage) {
  std::optional<int> scale;
  if (modifier >= 0) scale = (((modifier - kHeaderBytes) & 0x7ff) ^ 0x400) - 0x400;
  DataType& type = carriage.form.type;
  if (type.id == TypeId::kDecimal && scale >= 0) return;
  const bool is_exact = source.IsInteger() || (source.id == TypeId::kDecimal && !is_huge);
  if (is_exact && source.scale <= scale.value_or(source.scale)) {
    type = {.id = TypeId::kDecimal, .precision = 38, .scale = source.scale};
    return;
  }
  type = {};
  carriage.binary = false;
  carriage.scale = scale;
}

Error MayBeRounded(const TargetColumn& target, const QueryColumn& source) {
  return Error(ErrorKind::kData,
               fmt::format("column '{}' ({}): PostgreSQL might round or misread values of {}",
                           target.name, target.declared, source.sql_type))
      .WithHint("cast them in the query to the type that is nearest to the column's");
}

}  // namespace

std::string NewColumnType(const QueryColumn& column) {
  if (column.type.id != TypeId::kList) return ScalarType(column.type, column.sql_type);
  // Lists of lists need not be rectangular, as arrays must.
  const std::string element = ScalarType(column.type.children.at(0).type, LeafSqlType(column));
  return element == "jsonb" ? element : element + "[]";
}

void ColumnTypes::Learn(const std::string& declared, Oid type, int modifier) {
  learned_[declared] = {.name = "value", .type = type, .modifier = modifier};
}

const ColumnTypes::BaseType& ColumnTypes::Resolve(Transaction& transaction,
                                                  const std::string& declared) {
  if (const auto known = resolved_.find(declared); known != resolved_.end()) return known->second;
  Connection& connection = transaction.connection();
  const Field field = learned_.contains(declared)
                          ? learned_.at(declared)
                          : connection.Describe("SELECT NULL::" + declared).at(0);
  const Result base = transaction.Query(fmt::format(kBaseTypeSql, field.type, field.modifier));
  return resolved_[declared] = {
             .plan = PlanColumns(connection, {&field, 1}, {}, declared).columns[0],
             .name = base.Text(0, 0),
             .modifier = static_cast<int>(base.Number(0, 1)),
             .element = static_cast<Oid>(base.Number(0, 2))};
}

Carriage ColumnTypes::CarriageFor(Transaction& transaction, const TargetColumn& target,
                                  const QueryColumn& source) {
  const BaseType& base = Resolve(transaction, target.declared);
  const DataType& natural = base.plan.column.type;
  const bool is_array = natural.id == TypeId::kList;
  Carriage carriage = {
      .form = {.type = is_array ? natural.children[0].type : natural, .holds_nul = false},
      .wire = base.plan.wire,
      .element = base.element,
      .delimiter = base.plan.delimiter,
      .binary = base.plan.wire < Wire::kMoney};
  if (is_array && source.type.id == TypeId::kText) {  // An array's literal.
    const Wire wire = carriage.wire;
    const bool rounds = wire == Wire::kFloat4 || (wire >= Wire::kDate && wire <= Wire::kInterval) ||
                        wire == Wire::kMoney || base.name == "name";
    if (rounds || base.modifier >= 0) throw MayBeRounded(target, source);
    return {.form = {.holds_nul = false}, .binary = false};
  }
  const DataType* leaf = &source.type;
  int depth = 0;
  for (; is_array && leaf->id == TypeId::kList; ++depth) leaf = &leaf->children[0].type;

  ValueForm& form = carriage.form;
  const int64_t first_day = DayOfDate({.year = -4713, .month = 11, .day = 24});
  switch (carriage.wire) {
    case Wire::kNumeric:
      CarryNumeric(base.modifier, *leaf, source.sql_type.find("HUGEINT") != std::string::npos,
                   carriage);
      break;
    case Wire::kDate:
      form.least = first_day;
      form.most = DayOfDate({.year = 5'874'897, .month = 12, .day = 31});
      break;
    case Wire::kTimestamp:
    case Wire::kTimestampTz:
      form.least = first_day * kMicrosPerDay;
      [[fallthrough]];
    case Wire::kTime:
      form.time_step = StepOfPrecision(base.modifier);
      break;
    case Wire::kInterval:
      LimitInterval(base.modifier, carriage);
      form.type = {};
      form.as_is = carriage.binary =
          (IsLakeInterval(*leaf) || source.sql_type == (is_array ? "INTERVAL[]" : "INTERVAL")) &&
          (!is_array || (depth == 1 && source.sql_type.ends_with("[]")));
      if (!form.as_is && base.modifier >= 0) throw MayBeRounded(target, source);
      carriage.spells_times = !form.as_is;
      break;
    case Wire::kMoney: {
      const Result money =
          transaction.Query("SELECT scale(0::numeric::money::numeric), '1.00'::money::numeric = 1");
      if (!money.Flag(0, 1) && leaf->id != TypeId::kText) throw MayBeRounded(target, source);
      if (money.Flag(0, 1)) carriage.scale = static_cast<int>(money.Number(0, 0));
      break;
    }
    default:
      // The server would give a bare time its own zone.
      if (base.name == "timetz" &&
          (StepOfPrecision(base.modifier) > 1 || leaf->id == TypeId::kTime)) {
        throw MayBeRounded(target, source);
      }
      carriage.spells_times = std::ranges::count(kTypesWithTimes, base.name) > 0;
      if (base.name == "name" || base.name == "char") {
        form.max_length = base.name == "name" ? 63 : 1;
        form.length_unit = LengthUnit::kBytes;
      } else if (carriage.wire == Wire::kText && base.modifier >= 0) {
        form.max_length = base.modifier - kHeaderBytes;
      }
  }
  if (depth > 1) carriage.binary = false;
  for (int level = 0; is_array && level < std::max(depth, 1); ++level) {
    form.type = {.id = TypeId::kList, .children = {{.name = "element", .type = form.type}}};
  }
  return carriage;
}

}  // namespace tarn::postgres
