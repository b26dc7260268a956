#include "load/query_columns.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

using Tokens = std::span<const Token>;

// What stands between the commas of "NAME(a, b)".
std::vector<Tokens> Arguments(Tokens type) {
  std::vector<Tokens> arguments;
  size_t start = 2;
  for (size_t i = start; i < type.size(); ++i) {
    if (i + 1 < type.size() && !(type[i].Is(",") && type[i].depth == type[0].depth + 1)) continue;
    arguments.push_back(type.subspan(start, i - start));
    start = i + 1;
  }
  return arguments;
}

DataType NearestType(Tokens type) {
  if (type.back().Is("]")) {
    const size_t brackets = type[type.size() - 2].Is("[") ? 2 : 3;
    return {.id = TypeId::kList,
            .children = {{"element", NearestType(type.first(type.size() - brackets))}}};
  }
  if (type[0].Is("map")) {
    const std::vector<Tokens> parts = Arguments(type);
    return {.id = TypeId::kMap,
            .children = {{"key", NearestType(parts.at(0))}, {"value", NearestType(parts.at(1))}}};
  }
  if (type[0].Is("struct") || type[0].Is("union")) {
    DataType fields = {.id = TypeId::kStruct};
    for (const Tokens field : Arguments(type)) {
      // The fields of row(1, 2) have no names.
      const bool named = field.size() > 1 && field[1].kind != Token::Kind::kMark;
      fields.children.push_back(
          {named ? field[0].Value() : "", NearestType(field.subspan(named ? 1 : 0))});
    }
    return fields;
  }
  const std::string name(type.front().text.begin(), type.back().text.end());
  if (name.ends_with("HUGEINT")) return {.id = TypeId::kDecimal, .precision = 38};
  if (name.starts_with("TIMESTAMP_")) return {.id = TypeId::kTimestamp};
  if (name.starts_with("GEOMETRY")) return {.id = TypeId::kBlob};  // Well-known binary.
  if (name == "TIME_NS") return {.id = TypeId::kTime};
  return ParseSqlType(name).value_or(DataType());
}

// DESCRIBE and EXPLAIN take these only as subqueries, which rename columns that share a name.
bool NeedsWrapping(const std::string& query) {
  const std::vector<Token> tokens = Tokenize(query);
  return tokens[0].Is("describe") || tokens[0].Is("summarize") || tokens[0].Is("show") ||
         std::ranges::any_of(tokens, [](const Token& token) {
           return token.Is("pivot") || token.Is("pivot_wider");
         });
}

TextRows Describe(SqlSession& session, const std::string& query) {
  try {
    return session.QueryText(NeedsWrapping(query) ? "DESCRIBE FROM (" + query + "\n)"
                                                  : "DESCRIBE " + query);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kQuery) throw;
    // The message is to quote the query as it was written.
    const std::string own = session.PlanningError(query);
    throw own.empty() ? error : Error(ErrorKind::kQuery, own);
  }
}

}  // namespace

std::vector<QueryColumn> DescribeQuery(SqlSession& session, const std::string& query) {
  std::vector<QueryColumn> columns;
  for (const auto& row : Describe(session, query)) {
    const std::string& type = *row.at(1);
    columns.push_back({.name = *row.at(0), .type = NearestType(Tokenize(type)), .sql_type = type});
  }
  return columns;
}

bool IsPlainScan(SqlSession& session, const std::string& query) {
  if (NeedsWrapping(query)) return false;
  const std::string plan = *session.QueryText("EXPLAIN (FORMAT json) " + query).at(0).at(1);
  constexpr std::string_view kOperator = R"("name": ")";
  for (size_t at = 0; (at = plan.find(kOperator, at)) != std::string::npos;) {
    const std::string_view name = std::string_view(plan).substr(at += kOperator.size());
    if (!name.starts_with("PROJECTION") && !name.starts_with("READ_PARQUET") &&
        !name.starts_with("PARQUET_SCAN")) {
      return false;
    }
  }
  return plan.find(R"("Filters")") == std::string::npos;
}

}  // namespace tarn
