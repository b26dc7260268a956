#include "view/totals.h"

#include <fmt/format.h>

#include <vector>

#include "base/text.h"
#include "view/plan_rows.h"

namespace tarn {
namespace {

using Kind = Total::Kind;

std::string Aggregate(const Total& total, const std::string& side) {
  const char* function = total.kind == Kind::kCount ? "count"
                         : total.kind == Kind::kMin ? "min"
                         : total.kind == Kind::kMax ? "max"
                                                    : "sum";
  const std::string filter =
      total.filter + (total.filter.empty() || side.empty() ? "" : " AND ") + side;
  return fmt::format("{}({}){}", function, total.argument.empty() ? "*" : total.argument,
                     filter.empty() ? "" : " FILTER (" + filter + ")");
}

std::string Grouped(const Grouping& grouping, std::vector<std::string> totals,
                    const std::string& rows) {
  std::vector<std::string> keys(grouping.keys);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = Grouping::Column(i);
  totals.insert(totals.begin(), keys.begin(), keys.end());
  return fmt::format("SELECT {} FROM ({}){}{}", Join(totals, ", "), rows,
                     keys.empty() ? "" : " GROUP BY ", Join(keys, ", "));
}

std::string NextValue(const Grouping& grouping, size_t index) {
  const Total& total = grouping.totals[index];
  const std::string old = "old." + Grouping::Column(grouping.keys + index);
  if (total.kind == Kind::kMin) return fmt::format("least({}, added{})", old, index);
  if (total.kind == Kind::kMax) return fmt::format("greatest({}, added{})", old, index);
  if (total.kind == Kind::kFloatSum)
    return fmt::format("coalesce({0} + added{1}, {0}, added{1})", old, index);
  std::string sum =
      fmt::format("coalesce({0}, 0) - coalesce(removed{1}, 0) + coalesce(added{1}, 0)", old, index);
  if (total.kind == Kind::kCount) return sum;
  return fmt::format("CASE WHEN {} > 0 THEN {} END", NextValue(grouping, total.count), sum);
}

}  // namespace

std::string StateSql(const Grouping& grouping, const std::string& core) {
  std::vector<std::string> items;
  items.reserve(grouping.totals.size());
  for (const Total& total : grouping.totals) {
    items.push_back(Aggregate(total, "") + " AS " + Grouping::Column(grouping.keys + items.size()));
  }
  return Grouped(grouping, std::move(items), core);
}

std::string DeltaSql(const Grouping& grouping, const std::string& added,
                     const std::string& removed) {
  std::vector<std::string> items;
  for (size_t i = 0; i < grouping.totals.size(); ++i) {
    const Total& total = grouping.totals[i];
    items.push_back(fmt::format("CAST({0} AS {2}) AS added{3}, CAST({1} AS {2}) AS removed{3}",
                                Aggregate(total, removed.empty() ? "" : "tarn_adds"),
                                removed.empty() ? "NULL" : Aggregate(total, "NOT tarn_adds"),
                                grouping.types[grouping.keys + i], i));
  }
  const auto side = [](const std::string& rows, bool adds) {
    return rows.empty() ? "" : fmt::format("SELECT *, {} AS tarn_adds FROM ({})", adds, rows);
  };
  return Grouped(grouping, std::move(items),
                 removed.empty() ? added : UnionAll({side(added, true), side(removed, false)}));
}

std::string NextStateItems(const Grouping& grouping) {
  std::string items;
  for (size_t i = 0; i < grouping.keys; ++i)
    items += fmt::format("wanted.{0} AS {0}, ", Grouping::Column(i));
  std::string lost = "false";
  for (size_t i = 0; i < grouping.totals.size(); ++i) {
    const std::string column = Grouping::Column(grouping.keys + i);
    items += fmt::format("CAST({} AS {}) AS {}, ", NextValue(grouping, i),
                         grouping.types[grouping.keys + i], column);
    const Kind kind = grouping.totals[i].kind;
    if (kind == Kind::kFloatSum) lost += fmt::format(" OR removed{} IS NOT NULL", i);
    if (kind == Kind::kMin || kind == Kind::kMax) {
      lost += fmt::format(" OR (removed{0} {1} old.{2} AND (added{0} {1} old.{2}) IS NOT TRUE)", i,
                          kind == Kind::kMin ? "<=" : ">=", column);
    }
  }
  return fmt::format("{}({}) IS TRUE AS tarn_lost", items, lost);
}

}  // namespace tarn
