#include "view/plan.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/calendar.h"
#include "base/text.h"
#include "sql/tokens.h"

namespace tarn {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlanInput, table, alias, role, window, apart)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Total, kind, argument, filter, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Grouping, keys, totals, types, outputs, finish, by_row, in_view)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ViewPlan, key, method, types, inputs, core, reads_clock,
                                   grouping, keyed_input, source_keys, view_keys, whole, group_keys)

const char* NameOf(Method method) {
  constexpr std::array kNames = {"full", "delta", "partition", "group"};
  return kNames.at(static_cast<size_t>(method));
}

std::string Grouping::Column(size_t index) { return fmt::format("tarn_s{}", index); }

std::string ViewPlan::WholeWhere(const std::string& wanted) const {
  std::string sql = whole;
  return sql.replace(sql.find(kWanted), kWanted.size(), wanted);
}

ViewPlan ViewPlan::FromJson(std::string_view text) try {
  return nlohmann::json::parse(text);
} catch (const nlohmann::json::exception&) {
  return {};  // Another build's plan. Its key suits no query, so the view is planned again.
}

std::string ViewPlan::ToJson() const { return nlohmann::json(*this).dump(); }

std::string InputName(size_t input) { return fmt::format("__tarn_input_{}", input); }

std::string WithInputs(std::span<const std::string> rows, const std::string& sql) {
  std::vector<std::string> clauses;
  for (size_t i = 0; i < rows.size(); ++i) {
    clauses.push_back(fmt::format("{} AS NOT MATERIALIZED ({})", InputName(i), rows[i]));
  }
  return fmt::format("WITH {} FROM ({})", Join(clauses, ", "), sql);
}

std::string AtTime(const std::string& sql, int64_t time) {
  std::string result = sql;
  const std::vector<Token> tokens = Tokenize(sql);
  for (const Token& token : std::views::reverse(tokens)) {
    if (token.kind != Token::Kind::kParameter) continue;
    result.replace(token.text.data() - sql.data(), token.text.size(),
                   token.text == "$today"
                       ? fmt::format("DATE '{}'", FormatDate(FloorDivide(time, kMicrosPerDay)))
                       : fmt::format("TIMESTAMPTZ '{}+00'", FormatTimestamp(time)));
  }
  return result;
}

}  // namespace tarn
