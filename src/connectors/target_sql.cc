#include "connectors/target_sql.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/calendar.h"

namespace tarn {
namespace {

std::string List(std::span<const std::string> names, std::string_view pattern,
                 std::string_view separator = ", ") {
  std::vector<std::string> items;
  for (const std::string& name : names) items.push_back(fmt::format(fmt::runtime(pattern), name));
  return Join(items, separator);
}

}  // namespace

ColumnLists::ColumnLists(const LoadPlan& plan, NameQuoter quote) {
  for (size_t i = 0; i < plan.columns.size(); ++i) {
    all_.push_back(quote(plan.columns[i].target.name));
    if (std::ranges::count(plan.key, i) == 0) rest_.push_back(all_.back());
  }
  for (const size_t i : plan.key) key_.push_back(all_[i]);
}

std::string ColumnLists::All(std::string_view pattern) const { return List(all_, pattern); }
std::string ColumnLists::Key() const { return Join(key_, ", "); }
std::string ColumnLists::KeysMatch() const { return List(key_, "t.{0} = s.{0}", " AND "); }
std::string ColumnLists::Rest(std::string_view pattern) const { return List(rest_, pattern); }

std::string TableDefinition(const TargetTable& table, NameQuoter quote) {
  std::vector<std::string> parts;
  for (const TargetColumn& column : table.columns) {
    parts.push_back(quote(column.name) + (column.declared.empty() ? "" : " ") + column.declared +
                    (column.not_null ? " NOT NULL" : ""));
  }
  std::vector<std::string> key;
  for (const std::string& name : table.primary_key) key.push_back(quote(name));
  if (!key.empty()) parts.push_back("PRIMARY KEY (" + Join(key, ", ") + ")");
  return "(" + Join(parts, ", ") + ")";
}

std::string InsertMissingSql(const ColumnLists& columns, const std::string& table,
                             const std::string& stage) {
  return fmt::format(
      "INSERT INTO {0} ({1}) SELECT {1} FROM {2} AS s WHERE NOT EXISTS (SELECT 1 FROM {0} AS t "
      "WHERE {3})",
      table, columns.All(), stage, columns.KeysMatch());
}

std::vector<std::string> MergeStatements(const LoadPlan& plan, const std::string& table,
                                         const std::string& stage) {
  const ColumnLists columns(plan);
  std::vector<std::string> statements;
  if (const std::string changes = columns.Rest("{0} = s.{0}"); !changes.empty()) {
    statements.push_back(fmt::format("UPDATE {} AS t SET {} FROM {} AS s WHERE {}", table, changes,
                                     stage, columns.KeysMatch()));
  }
  statements.push_back(InsertMissingSql(columns, table, stage));
  return statements;
}

std::optional<size_t> FindName(std::string_view name, std::span<const std::string> names) {
  std::vector<size_t> alike;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return i;
    if (EqualsIgnoringCase(names[i], name)) alike.push_back(i);
  }
  return alike.size() == 1 ? std::optional(alike[0]) : std::nullopt;
}

ValueForm CalendarForm(TypeId id, int digits) {
  ValueForm form = {.type = {.id = id}, .holds_infinity = false};
  const int64_t day = id == TypeId::kDate ? 1 : kMicrosPerDay;
  form.least = id == TypeId::kTime ? 0 : DayOfDate({.year = 1, .month = 1, .day = 1}) * day;
  form.most =
      ((id == TypeId::kTime ? 1 : DayOfDate({.year = 10000, .month = 1, .day = 1})) * day) - 1;
  for (; id != TypeId::kDate && digits < 6; ++digits) form.time_step *= 10;
  return form;
}

std::string BaseTypeName(std::string_view declared) {
  return Lowercase(declared.substr(0, declared.find_first_of("( ")));
}

std::vector<int> TypeArguments(std::string_view declared) {
  const size_t open = declared.find('(');
  if (open == std::string_view::npos) return {};
  std::vector<int> numbers;
  for (const std::string& item :
       SplitList(declared.substr(open + 1, declared.find(')') - open - 1))) {
    int number = 0;
    if (std::from_chars(item.data(), item.data() + item.size(), number).ec != std::errc()) break;
    numbers.push_back(number);
  }
  return numbers;
}

LoadOutcome OutcomeOf(const LoadPlan& plan) {
  if (plan.mode != LoadMode::kReplace) return {};
  return {
      .notes = {
          "the columns changed, so any indexes, constraints and defaults went with the old table"}};
}

Error NotATable(std::string_view name, std::string_view kind) {
  return Error(ErrorKind::kData, fmt::format("'{}' is a {}, not a table", name, kind))
      .WithHint("name a table with --table");
}

Error HasDependents(const TableName& table, std::span<const std::string> dependents) {
  return Error(ErrorKind::kData,
               fmt::format("cannot replace '{}': {} depend{} on it", table.name,
                           Join(dependents, ", "), dependents.size() == 1 ? "s" : ""))
      .WithHint("use --mode truncate, which keeps the table and all that is bound to it");
}

Error LeavesOrphan(std::string_view constraint, std::string_view child, std::string_view parent) {
  return Error(ErrorKind::kData,
               fmt::format("the load breaks the foreign key '{}': a row of '{}' would have no row "
                           "in '{}'",
                           constraint, child, parent))
      .WithHint("load the rows that it refers to as well, or delete the rows that refer to them");
}

Error RefusedRows(std::string_view reason) {
  return Error(ErrorKind::kData, std::string(reason))
      .WithHint("change the rows in the query, or the table's definition in the target");
}

}  // namespace tarn
