#include "connectors/target_sql.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/calendar.h"
#include "base/daemon.h"
#include "base/interrupt.h"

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

std::vector<std::string> KeyNames(const LoadPlan& plan) {
  std::vector<std::string> names;
  for (const size_t i : plan.key) names.push_back(plan.columns[i].target.name);
  return names;
}

std::string TableDefinition(const TargetTable& table, NameQuoter quote) {
  std::vector<std::string> parts;
  for (const TargetColumn& column : table.columns) parts.push_back(ColumnDefinition(column, quote));
  if (!table.primary_key.empty()) parts.push_back(KeyDefinition(table, quote));
  return "(" + Join(parts, ", ") + ")";
}

std::string ColumnDefinition(const TargetColumn& column, NameQuoter quote) {
  return quote(column.name) + (column.declared.empty() ? "" : " ") + column.declared +
         (column.not_null ? " NOT NULL" : "");
}

std::string KeyDefinition(const TargetTable& table, NameQuoter quote) {
  std::vector<std::string> key;
  for (const std::string& name : table.primary_key) key.push_back(quote(name));
  return "PRIMARY KEY (" + Join(key, ", ") + ")";
}

std::string InStandardQuotes(std::string_view sql, bool backslashes) {
  std::string standard;
  const auto take = [&](size_t size) {
    const std::string_view taken = sql.substr(0, size);
    sql.remove_prefix(taken.size());
    return taken;
  };
  const auto take_through = [&](std::string_view end) {
    return take(std::min(sql.find(end, 1), sql.size()) + end.size());
  };
  // A doubled quote reads as the end of one quotation and the start of the next.
  for (bool in_text = false; !sql.empty();) {
    if (in_text && backslashes && sql[0] == '\\') {
      const std::string_view escape = take(2);
      standard += escape == "\\'" ? "''" : escape;
    } else if (in_text || sql[0] == '\'') {
      in_text = in_text != (sql[0] == '\'');
      standard += take(1);
    } else if (sql[0] == '`' || sql[0] == '[') {
      std::string name;
      for (bool goes_on = true; goes_on;) {
        const std::string_view part = take_through(sql[0] == '`' ? "`" : "]");
        goes_on = part[0] == '`' && sql.starts_with('`');
        name += part.substr(1, part.size() - (goes_on ? 1 : 2));
      }
      standard += QuoteName(name);
    } else if (sql.starts_with("--") || sql.starts_with("/*")) {
      standard += take_through(sql[0] == '-' ? "\n" : "*/");
    } else {
      standard += sql[0] == '"' ? take_through("\"") : take(1);
    }
  }
  return standard;
}

std::string InsertMissingSql(const ColumnLists& columns, const std::string& table,
                             const std::string& stage, const std::string& match) {
  return fmt::format(
      "INSERT INTO {0} ({1}) SELECT {1} FROM {2} AS s WHERE NOT EXISTS (SELECT 1 FROM {0} AS t "
      "WHERE {3})",
      table, columns.All(), stage, match);
}

std::vector<std::string> MergeStatements(const ColumnLists& columns, const std::string& table,
                                         const std::string& stage, const std::string& match) {
  std::vector<std::string> statements;
  if (const std::string changes = columns.Rest("{0} = s.{0}"); !changes.empty()) {
    statements.push_back(
        fmt::format("UPDATE {} AS t SET {} FROM {} AS s WHERE {}", table, changes, stage, match));
  }
  statements.push_back(InsertMissingSql(columns, table, stage, match));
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

const TargetColumn* FindColumn(const TargetTable& table, std::string_view name) {
  const auto found = std::ranges::find_if(table.columns, [&](const TargetColumn& column) {
    return EqualsIgnoringCase(column.name, name);
  });
  return found == table.columns.end() ? nullptr : &*found;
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

std::vector<std::string> NotesOnLosses(std::span<const std::string> lost) {
  if (lost.empty()) return {};
  return {"the new table lacks " + Join(lost, ", ")};
}

void RequireSameColumns(const LoadPlan& plan, const std::optional<TargetTable>& now) {
  const std::optional<TargetTable>& described = plan.described;
  const auto is_same = [](const TargetColumn& a, const TargetColumn& b) {
    return a.name == b.name && a.declared == b.declared;
  };
  if (described && now ? !std::ranges::equal(described->columns, now->columns, is_same)
                       : described || now)
    throw ChangedMeanwhile();
}

Error ChangedMeanwhile() {
  return Error(ErrorKind::kDropped,
               "another session changed the table's definition during the load")
      .WithHint("nothing was loaded; run the load again");
}

void AwaitCommit(const std::function<void()>& commit) {
  ThrowIfInterrupted();
  const InterruptShield shield;
  try {
    commit();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kDropped) throw;
    throw Error(ErrorKind::kSource, fmt::format("the commit had no answer: {}", error.what()))
        .WithHint("the table has all its old rows or all the new: look before you append again");
  }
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

Error WouldLose(const TableName& table, const std::vector<std::string>& parts) {
  return Error(ErrorKind::kData,
               fmt::format("cannot replace '{}': a table with other columns would lose {}",
                           table.name, Join(parts, ", ")))
      .WithHint("change its columns yourself and use --mode truncate, or drop it first");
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
