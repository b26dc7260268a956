#pragma once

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

// "(a INT NOT NULL, b TEXT, PRIMARY KEY (a))", for CREATE TABLE.
std::string TableDefinition(const TargetTable& table, NameQuoter quote = QuoteName);

// The INSERT of the rows of `stage` whose keys `table` lacks. Both names are quoted.
std::string InsertMissingSql(const ColumnLists& columns, const std::string& table,
                             const std::string& stage);

// The standard SQL that upserts the rows of `stage` into `table`.
std::vector<std::string> MergeStatements(const LoadPlan& plan, const std::string& table,
                                         const std::string& stage);

// The place of `name` in `names`, or else of the only one that differs from it just by case.
std::optional<size_t> FindName(std::string_view name, std::span<const std::string> names);

// Of "DECIMAL(10,2) UNSIGNED": "decimal", and 10 and 2.
std::string BaseTypeName(std::string_view declared);
std::vector<int> TypeArguments(std::string_view declared);

// A date or a timestamp in the years 1 to 9999, or a time before 24:00, with so many digits after
// the seconds.
ValueForm CalendarForm(TypeId id, int digits);

// With a note if the plan dropped a table.
LoadOutcome OutcomeOf(const LoadPlan& plan);

// Refusals, of the kind kData. `dependents` are phrases such as "the view 'v'", and `reason` is in
// the system's own words.
Error NotATable(std::string_view name, std::string_view kind);
Error HasDependents(const TableName& table, std::span<const std::string> dependents);
Error LeavesOrphan(std::string_view constraint, std::string_view child, std::string_view parent);
Error RefusedRows(std::string_view reason);

}  // namespace tarn
