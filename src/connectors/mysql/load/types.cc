#include "connectors/mysql/load/types.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/calendar.h"
#include "connectors/target_sql.h"
#include "connectors/values/numbers.h"
#include "sql/tokens.h"

namespace tarn::mysql {
namespace {

// Whether MySQL's JSON, which keeps a number in 64 bits, could change one of this type.
bool HasLongNumbers(const DataType& type) {
  constexpr int kDoubleDigits = 15;
  return type.precision > kDoubleDigits ||
         std::ranges::any_of(type.children, HasLongNumbers, &Column::type);
}

bool KeepsNumbers(std::string_view json) {
  for (size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '"') {
      for (++at; at < json.size() && json[at] != '"'; ++at) at += json[at] == '\\' ? 1 : 0;
    } else if (json[at] == '-' || (json[at] >= '0' && json[at] <= '9')) {
      const std::string_view text =
          json.substr(at, json.find_first_not_of("+-.0123456789eE", at) - at);
      at += text.size() - 1;
      const Value number = Value::Bytes(Kind::kText, text);
      const std::optional<Int128> whole = ToScaledInteger(number, 20, 0);
      const bool is_integer = text.find_first_of(".eE") == std::string_view::npos && whole &&
                              *whole >= INT64_MIN && *whole <= UINT64_MAX;
      if (!is_integer && !ToDouble(number)) return false;
    }
  }
  return true;
}

// FLOAT(10,2) rounds to 24 bits, and shows two places of that.
template <typename Real>
bool ReadsBack(std::string_view decimal, size_t places) {
  const auto stored = static_cast<Real>(std::stod(std::string(decimal)));
  return fmt::format("{:.{}f}", stored, places) == decimal ||
         ToDouble(Value::Bytes(Kind::kText, decimal)) == std::stod(fmt::format("{}", stored));
}

std::string UnescapedLabel(std::string_view label) {
  constexpr std::string_view kLetters = "0nr";
  constexpr std::string_view kMeant("\0\n\r", 3);
  std::string text;
  for (size_t at = 0; at < label.size(); ++at) {
    const bool is_escape = label[at] == '\\' && at + 1 < label.size();
    const size_t letter = is_escape ? kLetters.find(label[++at]) : std::string_view::npos;
    text += letter == std::string_view::npos ? label[at] : kMeant[letter];
  }
  return text;
}

std::optional<ValueForm> NumberForm(const std::string& name, const std::vector<int>& sizes,
                                    bool is_unsigned) {
  static const std::map<std::string, int> kBits = {
      {"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 64}};
  ValueForm form = {.type = {.id = TypeId::kInt64}, .holds_nan = false, .holds_infinity = false};
  is_unsigned = is_unsigned || name == "bit";
  if (is_unsigned) form.least = 0;
  if (kBits.contains(name) || name == "bit") {
    const int bits = name == "bit" ? sizes.at(0) : kBits.at(name) - (is_unsigned ? 0 : 1);
    if (bits == 64) form.type.id = TypeId::kUInt64;
    if (bits < 63) form.most = (int64_t{1} << bits) - 1;
    if (!is_unsigned) form.least = -form.most - 1;
  } else if (name == "year") {
    form.least = 1901;
    form.most = 2155;
  } else if (name == "decimal" || name == "float" || name == "double") {
    form.type.id = name == "float" ? TypeId::kFloat : TypeId::kDouble;
    // A longer one goes as text, and the server warns if it rounds.
    if (name == "decimal" && sizes.at(0) > 38) return ValueForm();
    if (sizes.size() == 2)
      form.type = {.id = TypeId::kDecimal, .precision = std::min(sizes[0], 38), .scale = sizes[1]};
  } else {
    return std::nullopt;
  }
  return form;
}

}  // namespace

std::string DeclaredTypeFor(const QueryColumn& column, bool in_key, bool is_mariadb) {
  static const std::map<TypeId, std::string> kNames = {{TypeId::kBoolean, "tinyint(1)"},
                                                       {TypeId::kInt8, "tinyint"},
                                                       {TypeId::kInt16, "smallint"},
                                                       {TypeId::kInt32, "int"},
                                                       {TypeId::kInt64, "bigint"},
                                                       {TypeId::kUInt8, "tinyint unsigned"},
                                                       {TypeId::kUInt16, "smallint unsigned"},
                                                       {TypeId::kUInt32, "int unsigned"},
                                                       {TypeId::kUInt64, "bigint unsigned"},
                                                       {TypeId::kFloat, "float"},
                                                       {TypeId::kDouble, "double"},
                                                       {TypeId::kDate, "date"},
                                                       {TypeId::kTime, "time(6)"},
                                                       {TypeId::kTimestamp, "datetime(6)"},
                                                       {TypeId::kTimestampTz, "datetime(6)"},
                                                       {TypeId::kUuid, "char(36)"}};
  constexpr int kMostScale = 30;
  const DataType& type = column.type;
  if (kNames.contains(type.id)) return kNames.at(type.id);
  // HUGEINT has 39 digits.
  if (column.sql_type.ends_with("HUGEINT")) return "decimal(39,0)";
  if (type.id == TypeId::kDecimal && (type.scale <= kMostScale || is_mariadb))
    return fmt::format("decimal({},{})", type.precision, type.scale);
  if (type.id == TypeId::kBlob) return in_key ? "varbinary(255)" : "longblob";
  // Only these collations tell all texts apart.
  if (in_key)
    return std::string("varchar(255) COLLATE utf8mb4_") + (is_mariadb ? "nopad_bin" : "0900_bin");
  const bool is_json = type.IsNested() || type.id == TypeId::kJson;
  if (is_json && is_mariadb) return "longtext COLLATE utf8mb4_bin";
  return is_json && !HasLongNumbers(type) ? "json" : "longtext";
}

ValueForm FormFor(const TargetColumn& target, const QueryColumn& source) {
  const std::string name = BaseTypeName(target.declared);
  const std::vector<int> sizes = TypeArguments(target.declared);
  const bool is_unsigned = target.declared.find(" unsigned") != std::string::npos;
  if (const std::optional<ValueForm> form = NumberForm(name, sizes, is_unsigned)) return *form;
  if (name == "date") return CalendarForm(TypeId::kDate, 0);
  if (name == "time" || name == "datetime" || name == "timestamp") {
    const TypeId id = source.type.IsTimestamp() ? source.type.id : TypeId::kTimestamp;
    ValueForm form =
        CalendarForm(name == "time" ? TypeId::kTime : id, sizes.empty() ? 0 : sizes[0]);
    if (name == "timestamp") form.least = kMicrosPerSecond;
    return form;
  }
  if (name == "json") return {.type = {.id = TypeId::kJson}};

  static const std::map<std::string, int64_t> kBytes = {
      {"tinytext", 0xff}, {"text", 0xffff}, {"mediumtext", 0xffffff},
      {"tinyblob", 0xff}, {"blob", 0xffff}, {"mediumblob", 0xffffff}};
  ValueForm form;
  const bool is_binary = name.ends_with("binary") || name.ends_with("blob");
  if (is_binary) form.type.id = TypeId::kBlob;
  if (is_binary || kBytes.contains(name)) form.length_unit = LengthUnit::kBytes;
  if (kBytes.contains(name)) form.max_length = kBytes.at(name);
  if (name.ends_with("char") || name.ends_with("binary")) form.max_length = sizes.at(0);
  return form;
}

bool IsShortFormOf(const std::string& declared, const DataType& type) {
  const std::string name = BaseTypeName(declared);
  if (type.id == TypeId::kBlob) return name.ends_with("binary");
  return type.id == TypeId::kText && (name.ends_with("char") || name == "enum" || name == "set");
}

SilentChanges::SilentChanges(const TargetColumn& column) {
  const std::string name = BaseTypeName(column.declared);
  if (name == "char") kind_ = Kind::kChar;
  if (name == "json") kind_ = Kind::kJson;
  if (name == "binary") {
    kind_ = Kind::kBinary;
    size_ = TypeArguments(column.declared).at(0);
  }
  if (const auto sizes = TypeArguments(column.declared);
      (name == "float" || name == "double") && sizes.size() == 2) {
    kind_ = name == "float" ? Kind::kFloat : Kind::kDouble;
    size_ = sizes[1];
  }
  if (name == "enum" || name == "set") {
    kind_ = name == "enum" ? Kind::kEnum : Kind::kSet;
    for (const Token& token : Tokenize(column.declared)) {
      if (token.kind == Token::Kind::kText) labels_.push_back(UnescapedLabel(token.Value()));
    }
    std::ranges::sort(labels_);
  }
}

// The catalog spells a character of four bytes as '?'.
bool SilentChanges::IsLabel(std::string_view text) const {
  std::string spelled;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_wide = static_cast<uint8_t>(text[at]) >= 0xf0;
    spelled += is_wide ? '?' : text[at];
    at += is_wide ? 3 : 0;
  }
  return std::ranges::binary_search(labels_, spelled);
}

std::string_view SilentChanges::FaultOf(std::string_view value) const {
  switch (kind_) {
    case Kind::kChar:
      return value.ends_with(' ') ? "would lose the spaces at its end" : "";
    case Kind::kBinary:
      return value.size() < size_ ? "would be padded with zeros" : "";
    case Kind::kEnum:
      return IsLabel(value) ? "" : "is none of the labels";
    case Kind::kSet:
      for (const auto member : std::views::split(value, ',')) {
        if (!IsLabel({member.begin(), member.end()}))
          return "has a member that is none of the labels";
      }
      return "";
    case Kind::kFloat:
      return ReadsBack<float>(value, size_) ? "" : "has more digits than a FLOAT keeps";
    case Kind::kDouble:
      return ReadsBack<double>(value, size_) ? "" : "has more digits than a DOUBLE keeps";
    case Kind::kJson:
      return KeepsNumbers(value) ? "" : "holds a number that would be rounded";
    default:
      return "";
  }
}

}  // namespace tarn::mysql
