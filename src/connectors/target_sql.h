#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "connectors/target.h"

// The SQL that targets have in common, whatever their way of quoting names.
namespace tarn {

using NameQuoter = std::string (*)(std::string_view);

// Lists a plan's loaded columns. In a pattern, "{0}" stands for a quoted name.
class ColumnLists {
 public:
  explicit ColumnLists(const LoadPlan& plan, NameQuoter quote = QuoteName);

  std::string All(std::string_view pattern = "{0}") const;
  std::string Key() const;
  // That the tables `t` and `s` have the same key.
  std::string KeysMatch() const;
  // Those outside the key; empty if there are none.
  std::string Rest(std::string_view pattern) const;

 private:
  std::vector<std::string> all_;
  std::vector<std::string> key_;
  std::vector<std::string> rest_;
};

// Of the columns that an upsert goes by, unquoted.
std::vector<std::string> KeyNames(const LoadPlan& plan);

// "(a INT NOT NULL, b TEXT, PRIMARY KEY (a))", for CREATE TABLE; and its parts.
std::string TableDefinition(const TargetTable& table, NameQuoter quote = QuoteName);
std::string ColumnDefinition(const TargetColumn& column, NameQuoter quote = QuoteName);
std::string KeyDefinition(const TargetTable& table, NameQuoter quote = QuoteName);

// SQL as Tokenize reads it: `a` and [a] become "a", and with `backslashes` 'b\'s' becomes 'b''s'.
std::string InStandardQuotes(std::string_view sql, bool backslashes = false);

// The INSERT of the rows of `stage` whose keys `table` lacks. Both names are quoted, and `match`
// is a condition like KeysMatch.
std::string InsertMissingSql(const ColumnLists& columns, const std::string& table,
                             const std::string& stage, const std::string& match);

// The standard SQL that upserts the rows of `stage` into `table`.
std::vector<std::string> MergeStatements(const ColumnLists& columns, const std::string& table,
                                         const std::string& stage, const std::string& match);

// The place of `name` in `names`, or else of the only one that differs from it just by case.
std::optional<size_t> FindName(std::string_view name, std::span<const std::string> names);

// Ignores case. Null if there is none.
const TargetColumn* FindColumn(const TargetTable& table, std::string_view name);

// Of "DECIMAL(10,2) UNSIGNED": "decimal", and 10 and 2.
std::string BaseTypeName(std::string_view declared);
std::vector<int> TypeArguments(std::string_view declared);

// A date or a timestamp in the years 1 to 9999, or a time before 24:00, with so many digits after
// the seconds.
ValueForm CalendarForm(TypeId id, int digits);

// For the report of a `replace`; none if nothing was lost.
std::vector<std::string> NotesOnLosses(std::span<const std::string> lost);

// Values are shaped for the columns as they were described, and the query may have taken long.
// Throws ChangedMeanwhile unless the table still has those, or is still missing.
void RequireSameColumns(const LoadPlan& plan, const std::optional<TargetTable>& now);
Error ChangedMeanwhile();

// Calls `commit`. Only its answer tells how the load ended, so no interrupt ends it, and if the
// connection drops, the error says that the outcome is unknown.
void AwaitCommit(const std::function<void()>& commit);

// Refusals, of the kind kData. `dependents` are phrases such as "the view 'v'", and `reason` is in
// the system's own words.
Error NotATable(std::string_view name, std::string_view kind);
Error HasDependents(const TableName& table, std::span<const std::string> dependents);
Error WouldLose(const TableName& table, const std::vector<std::string>& parts);
Error LeavesOrphan(std::string_view constraint, std::string_view child, std::string_view parent);
Error RefusedRows(std::string_view reason);

}  // namespace tarn
