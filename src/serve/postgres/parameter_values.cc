#include "serve/postgres/parameter_values.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/number_text.h"
#include "base/text.h"
#include "base/utf8.h"
#include "connectors/postgres/types/text_form.h"
#include "serve/postgres/types.h"
#include "serve/postgres/wire.h"

namespace tarn::pgwire {
namespace {

constexpr int kMostDigits = 38;

Rejection Unreadable(const Type& type, std::string_view text) {
  return {state::kInvalidText, fmt::format("'{}' is no {} that the server can hold exactly",
                                           Utf8Prefix(text, 60), type.sql_name)};
}

std::string Cast(std::string_view text, std::string_view type) {
  return fmt::format("CAST({} AS {})", QuoteText(text), type);
}

// In the narrowest type that keeps every digit.
std::string DecimalSql(const Type& type, std::string_view text) {
  if (text.find_first_of("nN") != std::string_view::npos) return Cast(text, "DOUBLE");
  const std::string_view digits = text.substr(0, text.find_first_of("eE"));
  const std::optional<int16_t> power =
      digits.size() < text.size() ? SignedNumberFrom<int16_t>(text.substr(digits.size() + 1)) : 0;
  if (!SignedNumberFrom<double>(digits) || !power) throw Unreadable(type, text);
  const int64_t exponent = *power;
  const size_t point = std::min(digits.find('.'), digits.size());
  const size_t first = std::min(digits.find_first_not_of("+-0"), point);
  const int64_t scale = std::max<int64_t>(std::ssize(digits.substr(point)) - 1, 0) - exponent;
  const int64_t whole = std::max<int64_t>(static_cast<int64_t>(point - first) + exponent, 0);
  const int64_t precision = whole + std::max<int64_t>(scale, 0);
  if (precision > kMostDigits) throw Unreadable(type, text);
  // DuckDB overflows on the way to some numbers that have an exponent.
  std::string plain(digits);
  std::erase(plain, '.');
  const size_t sign = std::min(plain.find_first_not_of("+-"), plain.size());
  if (scale <= 0) {
    plain.append(-scale, '0');
  } else {
    plain.insert(sign, scale, '0');
    plain.insert(plain.size() - scale, 1, '.');
  }
  return Cast(plain, fmt::format("DECIMAL({},{})", std::max<int64_t>(precision, 1),
                                 std::max<int64_t>(scale, 0)));
}

// DuckDB would ignore an era at the end or a fraction in an integer, and refuse a plus in an
// interval.
std::string ScalarSql(const Type& type, std::string_view text) {
  switch (type.wire) {
    case Wire::kInt2:
    case Wire::kInt4:
    case Wire::kInt8:
      if (!SignedNumberFrom<int64_t>(Trim(text))) throw Unreadable(type, text);
      break;
    case Wire::kNumeric:
      return DecimalSql(type, Trim(text));
    case Wire::kBytea:
      if (!text.starts_with("\\x")) {
        if (text.find('\\') != std::string_view::npos) throw Unreadable(type, text);
        return fmt::format("encode({})", QuoteText(text));
      }
      return fmt::format("from_hex({})", QuoteText(text.substr(2)));
    case Wire::kInterval: {
      std::string unsigned_parts(text);
      std::erase(unsigned_parts, '+');
      return Cast(unsigned_parts, type.duckdb_name);
    }
    case Wire::kDate:
    case Wire::kTimestamp:
    case Wire::kTimestampTz:
      if (const size_t era = text.find(" BC"); era != std::string_view::npos) {
        return Cast(std::string(text).erase(era, 3).insert(text.find(' '), " (BC)"),
                    type.duckdb_name);
      }
      break;
    default:
      break;
  }
  return Cast(text, type.duckdb_name);
}

std::string CheckedText(std::string_view text) {
  if (IsUtf8(text) && text.find('\0') == std::string_view::npos) return std::string(text);
  throw Rejection(state::kNotInRepertoire, "a parameter is not UTF-8, or holds a NUL",
                  "send bytes as bytea");
}

std::string TextOfBinary(const Type& type, std::string_view bytes) {
  const bool wrong_size =
      type.wire != Wire::kText && type.bytes > 0 && std::ssize(bytes) != type.bytes;
  if (wrong_size || (type.wire == Wire::kJsonb && bytes.empty())) postgres::ThrowGarbled();
  return CheckedText(postgres::BinaryAsText(type.wire, false, bytes));
}

std::string ArraySql(const Type& type, std::string_view value, bool binary) {
  const auto refuse = [] {
    return Rejection(state::kNotSupported, "an array must have one dimension, which starts at 1");
  };
  std::vector<std::string> items;
  if (binary) {
    const std::optional<int32_t> count = postgres::TakeListHeader(value);
    if (!count) throw refuse();
    for (int32_t i = 0; i < *count; ++i) {
      const std::optional<std::string_view> item = postgres::TakeValue(value);
      items.push_back(item ? ScalarSql(type, TextOfBinary(type, *item)) : "NULL");
    }
  } else {
    const auto list = postgres::ParseList(CheckedText(value), ',');
    if (!list) throw refuse();
    for (const auto& item : *list) items.push_back(item ? ScalarSql(type, *item) : "NULL");
  }
  const std::string list = "[" + Join(items, ", ") + "]";
  const bool keeps_own_type = type.wire == Wire::kNumeric && !items.empty();
  return keeps_own_type ? list : fmt::format("CAST({} AS {}[])", list, type.duckdb_name);
}

}  // namespace

size_t ParameterNumber(const Token& token) {
  if (token.kind != Token::Kind::kParameter) return 0;
  const uint16_t number = NumberFrom<uint16_t>(token.text.substr(1)).value_or(0);
  if (token.text[0] == '$' && number > 0) return number;
  throw Rejection(state::kSyntax, fmt::format("{} is not a parameter here", token.text),
                  "write $1, $2 and so on");
}

size_t CountParameters(std::string_view sql) {
  size_t count = 0;
  for (const Token& token : Tokenize(sql)) count = std::max(count, ParameterNumber(token));
  return count;
}

bool NeedsType(std::string_view value, bool binary) {
  return binary || value.starts_with("\\x") || value.starts_with('{') ||
         value.find(" BC") != std::string_view::npos;
}

ParameterValue ReadParameter(uint32_t oid, std::optional<std::string_view> value, bool binary) try {
  const Type* type = FindType(oid);
  if (type == nullptr) {
    if (!value) return ParameterValue::Sql("NULL");
    if (!binary) return CheckedText(*value);
    throw Rejection(state::kNotSupported,
                    fmt::format("the server cannot read the type {} in binary", oid),
                    "send it as text");
  }
  const bool is_array = oid == type->array_oid;
  if (!value) {
    return ParameterValue::Sql(
        fmt::format("CAST(NULL AS {}{})", type->duckdb_name, is_array ? "[]" : ""));
  }
  if (is_array) return ParameterValue::Sql(ArraySql(*type, *value, binary));
  std::string text = binary ? TextOfBinary(*type, *value) : CheckedText(*value);
  // Drivers declare any string as text, also one that is meant as a date.
  return type->wire == Wire::kText ? ParameterValue(std::move(text))
                                   : ParameterValue::Sql(ScalarSql(*type, text));
} catch (const Error&) {
  throw Rejection(state::kInvalidBinary, "a parameter is not in the binary form of its type");
}

ParameterValue SampleOfType(uint32_t oid) {
  const Type* type = FindType(oid);
  const bool is_text = type == nullptr || (oid == type->oid && type->wire == Wire::kText);
  return is_text ? ParameterValue::Sql("'0'") : ReadParameter(oid, std::nullopt, false);
}

}  // namespace tarn::pgwire
