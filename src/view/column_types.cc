#include "view/column_types.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

constexpr std::string_view kInterval = "INTERVAL";

std::optional<DataType> ParseNested(std::string_view text);

// What stands between the outer parentheses, split at its own commas.
std::vector<std::string_view> Arguments(std::string_view text) {
  std::vector<std::string_view> items;
  const char* start = nullptr;
  for (const Token& token : Tokenize(text)) {
    const bool ends = token.depth == 0 ? token.Is(")") : token.depth == 1 && token.Is(",");
    if (ends) items.push_back(Trim({start, token.text.data()}));
    if (ends || (token.depth == 0 && token.Is("("))) start = token.text.data() + 1;
  }
  return items;
}

std::optional<DataType> WithChildren(TypeId id, std::span<const std::string> names,
                                     std::span<const std::string_view> types) {
  DataType type = {.id = id};
  for (size_t i = 0; i < types.size(); ++i) {
    const std::optional<DataType> child = ParseNested(types[i]);
    if (!child) return std::nullopt;
    type.children.push_back({.name = names[i], .type = *child});
  }
  return type;
}

std::optional<DataType> ParseNested(std::string_view text) {
  if (text.ends_with(']')) {
    return WithChildren(TypeId::kList, {{"element"}}, {{text.substr(0, text.rfind('['))}});
  }
  if (text.starts_with("MAP(")) {
    return WithChildren(TypeId::kMap, std::vector<std::string>{"key", "value"}, Arguments(text));
  }
  if (text.starts_with("STRUCT(")) {
    std::vector<std::string> names;
    std::vector<std::string_view> types = Arguments(text);
    for (std::string_view& field : types) {
      const Token name = Tokenize(field).at(0);
      names.push_back(name.Value());
      field = Trim(field.substr(name.text.size()));
    }
    return WithChildren(TypeId::kStruct, names, types);
  }
  if (text == "HUGEINT" || text == "UHUGEINT") return ParseSqlType("DECIMAL(38,0)");
  if (text == "TIMESTAMP_S" || text == "TIMESTAMP_MS") return DataType{.id = TypeId::kTimestamp};
  if (text == "\"NULL\"") return DataType{.id = TypeId::kInt32};
  return text.starts_with("ENUM(") ? DataType() : ParseSqlType(text);
}

}  // namespace

AnswerColumns Describe(SqlSession& session, const std::string& query) {
  AnswerColumns answer;
  for (const auto& column :
       session.QueryText(fmt::format("FROM (DESCRIBE FROM (\n{}\n))", query))) {
    answer.names.push_back(*column[0]);
    answer.types.push_back(*column[1]);
  }
  return answer;
}

std::optional<DataType> StoredType(const std::string& type) {
  return ParseNested(type == kInterval ? "STRUCT(months INTEGER, days INTEGER, microseconds BIGINT)"
                                       : type);
}

bool IsStoredAsIs(const std::string& type) {
  return type != kInterval && type.find("ENUM(") == std::string::npos && StoredType(type);
}

std::vector<Column> StoredColumns(const AnswerColumns& answer) {
  std::vector<Column> columns;
  for (size_t i = 0; i < answer.names.size(); ++i) {
    const std::optional<DataType> type = StoredType(answer.types[i]);
    if (!type) {
      throw Error(ErrorKind::kData,
                  fmt::format("column '{}' has the type {}, which a lake cannot hold",
                              answer.names[i], answer.types[i]))
          .WithHint("cast it in the query, for example to VARCHAR");
    }
    columns.push_back({.name = answer.names[i], .type = *type});
  }
  return columns;
}

std::string AsStored(const std::string& query, std::span<const std::string> types) {
  const std::vector<std::string> names = NumberedNames(types.size());
  std::vector<std::string> items;
  for (size_t i = 0; i < types.size(); ++i) {
    const std::string value =
        types[i] != kInterval
            ? names[i]
            : fmt::format(
                  "if({0} IS NULL, NULL, {{'months': year({0}) * 12 + month({0}), 'days': "
                  "day({0}), "
                  "'microseconds': (hour({0}) * 60 + minute({0})) * 60000000 + microsecond({0})}})",
                  names[i]);
    items.push_back(
        fmt::format("CAST({} AS {}) AS {}", value, StoredType(types[i])->SqlName(), names[i]));
  }
  return fmt::format("SELECT {} FROM (\n{}\n) AS answer({})", Join(items, ", "), query,
                     Join(names, ", "));
}

std::vector<std::string> NumberedNames(size_t count) {
  std::vector<std::string> names(count);
  for (size_t i = 0; i < count; ++i) names[i] = fmt::format("c{}", i);
  return names;
}

}  // namespace tarn
