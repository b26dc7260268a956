#include "connectors/sqlite/load/cells.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include <charconv>
#include <cmath>

#include "base/calendar.h"
#include "base/text.h"
#include "connectors/batch_column.h"
#include "connectors/sqlite/relation.h"
#include "connectors/target_sql.h"
#include "connectors/values/numbers.h"
#include "sql/scalar_text.h"

namespace tarn::sqlite {
namespace {

// The digits that a REAL always holds.
constexpr int kRealDigits = 15;

// The type in which a column that converts nothing would keep values.
DataType NaturalType(const DataType& type) {
  if (type.id == TypeId::kUInt64) return {.id = TypeId::kDecimal, .precision = 20};
  if (type.IsInteger() || type.id == TypeId::kBoolean) return {.id = TypeId::kInt64};
  if (type.IsFloat()) return {.id = TypeId::kDouble};
  const bool is_text = type.IsNested() || type.id == TypeId::kJson || type.id == TypeId::kUuid;
  return is_text ? DataType{.id = TypeId::kText} : type;
}

// Whether a column of numeric affinity would store a number in place of `text`.
bool LooksLikeNumber(std::string_view text) {
  text = Trim(text);
  if (text.starts_with('+') || text.starts_with('-')) text.remove_prefix(1);
  if (text.empty() || (text[0] != '.' && (text[0] < '0' || text[0] > '9'))) return false;
  double number = 0;
  return std::from_chars(text.data(), std::to_address(text.end()), number).ptr ==
         std::to_address(text.end());
}

// The integer or the real that is the number `text`, if there is one.
std::optional<Value> ExactNumber(std::string_view text) {
  const Value written = Value::Bytes(Kind::kText, text);
  const std::optional<Int128> whole = ToScaledInteger(written, 19, 0);
  if (whole && *whole == static_cast<int64_t>(*whole))
    return Value::Integer(static_cast<int64_t>(*whole));
  const std::optional<double> real = whole ? std::nullopt : ToDouble(written);
  return real ? std::optional(Value::Real(*real)) : std::nullopt;
}

}  // namespace

std::string DeclaredTypeFor(const QueryColumn& column) {
  const DataType type = NaturalType(column.type);
  if (column.type.id == TypeId::kBoolean) return "BOOLEAN";
  if (type.id == TypeId::kInt64) return "INTEGER";
  if (type.id == TypeId::kDouble) return "REAL";
  if (type.id == TypeId::kText) return "TEXT";
  if (type.IsTimestamp()) return "DATETIME";
  // Only a column without a type can keep as text the numbers that fit no INTEGER or REAL.
  return type.id == TypeId::kDecimal && type.precision > kRealDigits ? "" : type.SqlName();
}

ValueForm FormFor(const TargetColumn& target, const QueryColumn& source) {
  ValueForm form = {.type = NaturalType(source.type), .holds_nan = false};
  const std::vector<int> sizes = TypeArguments(target.declared);
  const std::string declared = Lowercase(target.declared);
  const bool is_time = form.type.id >= TypeId::kDate && form.type.id <= TypeId::kTimestampTz;
  // SQLite's date functions know no others.
  if (is_time) form.holds_infinity = false;
  switch (AffinityOf(target.declared)) {
    case Affinity::kText:
      if (form.type.id != TypeId::kBlob && (!is_time || !sizes.empty())) form = {.type = {}};
      if (!sizes.empty()) form.max_length = sizes[0];
      break;
    case Affinity::kInteger:
      form.type = {.id = TypeId::kInt64};
      break;
    case Affinity::kReal:
      form.type = {.id = TypeId::kDouble};
      break;
    case Affinity::kNumeric:
      if ((declared.starts_with("decimal") || declared.starts_with("numeric")) && !sizes.empty()) {
        const DataType decimal = {TypeId::kDecimal, sizes[0], sizes.size() > 1 ? sizes[1] : 0};
        form.type = ParseSqlType(decimal.SqlName()).value_or(form.type);
      } else if (declared == "date" && form.type.IsTimestamp()) {
        form.type = {.id = TypeId::kDate};
      }
      break;
    case Affinity::kNone:
      break;
  }
  return form;
}

Cells::Cells(const LoadPlan& plan, LoadBatch batch)
    : batch_(std::move(batch)),
      rows_(batch_.rows->num_rows()),
      width_(std::ssize(plan.columns)),
      values_(rows_ * width_) {
  for (int i = 0; i < width_; ++i) Fill(plan.columns[i], i);
}

void Cells::Fill(const LoadedColumn& column, int index) {
  const BatchColumn values(*batch_.rows->column_data(index));
  const auto fill = [&](auto value_at) {
    for (int64_t row = 0; row < rows_; ++row) {
      if (!values.IsNull(row)) values_[(row * width_) + index] = value_at(row);
    }
  };
  std::string text;
  const auto kept = [&] { return Value::Bytes(Kind::kText, texts_.Keep(text)); };
  const auto refuse = [&](int64_t row, std::string_view value, std::string_view fault) {
    return RefusedValue(column.target, first_row() + row, value, fault);
  };
  // A STRICT table's ANY converts nothing, but is taken for numeric here.
  const bool converts = AffinityOf(column.target.declared) == Affinity::kNumeric;
  const DataType& type = column.form.type;
  switch (type.id) {
    case TypeId::kInt64:
      return fill([&](int64_t row) { return Value::Integer(values.At<int64_t>(row)); });
    case TypeId::kDouble:
      return fill([&](int64_t row) { return Value::Real(values.At<double>(row)); });
    case TypeId::kBlob:
      return fill([&](int64_t row) { return Value::Bytes(Kind::kBlob, values.Bytes(row)); });
    case TypeId::kText:
      return fill([&](int64_t row) {
        const std::string_view value = values.Bytes(row);
        if (converts && LooksLikeNumber(value)) {
          const std::optional<Value> number = ExactNumber(value);
          if (!number || NumberText(*number) != value)
            throw refuse(row, value, "would be stored as a number, and read back otherwise");
        }
        return Value::Bytes(Kind::kText, value);
      });
    case TypeId::kDecimal:
      return fill([&, unit = std::pow(10.0, type.scale)](int64_t row) {
        constexpr Int128 kRealUnits = 1'000'000'000'000'000;
        const auto units = values.At<Int128>(row);
        if (units > -kRealUnits && units < kRealUnits && type.scale <= kRealDigits) {
          const auto whole = static_cast<int64_t>(units);
          return type.scale == 0 ? Value::Integer(whole)
                                 : Value::Real(static_cast<double>(whole) / unit);
        }
        text.clear();
        AppendDecimal(units, type.scale, text);
        if (const std::optional<Value> number = ExactNumber(text)) return *number;
        if (converts) throw refuse(row, text, "has more digits than SQLite keeps in a number");
        return kept();
      });
    case TypeId::kDate:
      return fill([&](int64_t row) {
        text.clear();
        AppendDate(values.At<int32_t>(row), text);
        return kept();
      });
    case TypeId::kTime:
      return fill([&](int64_t row) {
        text.clear();
        AppendTime(values.At<int64_t>(row), kMicrosPerSecond, text);
        return kept();
      });
    default:
      // Neighbours tend to share their day, which is the costly part to spell.
      return fill([&, day = int64_t{0}, day_size = size_t{0}](int64_t row) mutable {
        const auto micros = values.At<int64_t>(row);
        if (day_size == 0 || FloorDivide(micros, kMicrosPerDay) != day) {
          day = FloorDivide(micros, kMicrosPerDay);
          text = FormatDate(day) + " ";
          day_size = text.size();
        }
        text.resize(day_size);
        AppendTime(micros - (day * kMicrosPerDay), kMicrosPerSecond, text);
        return kept();
      });
  }
}

}  // namespace tarn::sqlite
