#include "connectors/mssql/script.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/mssql/stage.h"
#include "connectors/target_sql.h"

namespace tarn::mssql {
namespace {

using Kind = TableFacts::Dependent::Kind;

class Planner {
 public:
  // `facts` are those of the table that gets the rows, and so empty for a new one.
  Planner(const LoadPlan& plan, TableFacts facts)
      : plan_(plan),
        facts_(std::move(facts)),
        columns_(plan, Bracket),
        table_(QuoteTable(plan.table.name)) {}

  std::vector<Script::Check> Checks() const {
    std::vector<Script::Check> checks;
    for (size_t i = 0; i < plan_.columns.size(); ++i) {
      const std::string type = BaseTypeName(plan_.columns[i].target.declared);
      if (facts_.trimmed.contains(plan_.columns[i].target.name)) {
        checks.push_back(
            {.column = i,
             .sql = fmt::format(
                 "SELECT TOP (1) n, LEFT({0}, 100) FROM {1} WHERE DATALENGTH(c{2}) > 1 AND {3}",
                 Value(i), kStage, i,
                 fmt::format(
                     fmt::runtime(type == "varchar" ? "DATALENGTH(RTRIM({0})) < DATALENGTH({0})"
                                                    : "SUBSTRING({0}, DATALENGTH({0}), 1) = 0x00"),
                     Value(i))),
             .fault = "would lose its last spaces or zeros, as the column has ANSI_PADDING OFF"});
      }
      if (type != "char" && type != "varchar" && type != "text") continue;
      checks.push_back({.column = i,
                        .sql = fmt::format(
                            "SELECT TOP (1) n, LEFT({0}, 100) FROM {1} WHERE CAST(CAST(CAST({0} AS "
                            "varchar(max)) AS nvarchar(max)) AS varbinary(max)) <> CAST({0} AS "
                            "varbinary(max))",
                            Value(i), kStage),
                        .fault = "has a character that the column's collation lacks"});
    }
    std::vector<std::string> key;
    for (const size_t i : plan_.key) key.push_back(Value(i));
    const auto text = std::ranges::find_if(plan_.key, [&](size_t i) { return HasCollation(i); });
    if (plan_.mode == LoadMode::kUpsert && text != plan_.key.end()) {
      checks.push_back({.column = *text,
                        .sql = fmt::format("SELECT TOP (1) MAX(n), {} FROM {} GROUP BY {} HAVING "
                                           "COUNT_BIG(*) > 1",
                                           Value(*text), kStage, Join(key, ", ")),
                        .fault = "is the key of an earlier row, by the column's collation"});
    }
    return checks;
  }

  // A disabled key neither cascades nor refuses. WITH CHECK finds orphans, and keeps it trusted.
  void Truncate(std::vector<std::string>& statements) const {
    const auto alter_children = [&](std::string_view change) {
      for (const TableFacts::Dependent& key : facts_.dependents) {
        if (key.kind != Kind::kForeignKey) continue;
        statements.push_back(fmt::format("ALTER TABLE {} {} CONSTRAINT {}", QuoteTable(key.child),
                                         change, Bracket(key.name)));
      }
    };
    alter_children("NOCHECK");
    statements.push_back(facts_.allows_truncate ? "TRUNCATE TABLE " + table_
                                                : "DELETE FROM " + table_ + " WITH (TABLOCKX)");
    Insert(statements);
    alter_children("WITH CHECK CHECK");
  }

  void Update(std::vector<std::string>& statements) const {
    const std::string changes = columns_.Rest("{0} = s.{0}");
    if (changes.empty()) return;
    statements.push_back(fmt::format("UPDATE t SET {} FROM {} AS t JOIN {} AS s ON {}", changes,
                                     table_, Rows(), columns_.KeysMatch()));
  }

  void Insert(std::vector<std::string>& statements) const {
    // Where no other writer can be meant to go on, the table's lock lets the server log less.
    const bool shares_table = plan_.mode == LoadMode::kAppend && !plan_.missing();
    std::string sql =
        plan_.mode == LoadMode::kUpsert
            ? InsertMissingSql(columns_, table_, Rows(), columns_.KeysMatch())
            : fmt::format("INSERT INTO {0}{1} ({2}) SELECT {2} FROM {3} AS s", table_,
                          shares_table ? "" : " WITH (TABLOCK)", columns_.All(), Rows());
    const bool loads_identity = std::ranges::any_of(plan_.columns, [&](const LoadedColumn& column) {
      return column.target.name == facts_.identity;
    });
    if (!facts_.identity.empty() && !loads_identity) sql += " ORDER BY s.[tarn row]";
    if (loads_identity) statements.push_back("SET IDENTITY_INSERT " + table_ + " ON");
    statements.push_back(sql);
    if (loads_identity) statements.push_back("SET IDENTITY_INSERT " + table_ + " OFF");
  }

 private:
  bool HasCollation(size_t column) const {
    return facts_.collations.contains(plan_.columns[column].target.name);
  }

  std::string Value(size_t column) const {
    const std::string value = StagedValueSql(plan_, column);
    return HasCollation(column)
               ? value + " COLLATE " + facts_.collations.at(plan_.columns[column].target.name)
               : value;
  }

  // The stage, with the table's names and types.
  std::string Rows() const {
    std::string sql = "(SELECT n AS [tarn row]";
    for (size_t i = 0; i < plan_.columns.size(); ++i)
      sql += fmt::format(", {} AS {}", Value(i), Bracket(plan_.columns[i].target.name));
    return fmt::format("{} FROM {})", sql, kStage);
  }

  const LoadPlan& plan_;
  TableFacts facts_;
  ColumnLists columns_;
  std::string table_;
};

void RefuseDependents(const TableFacts& facts) {
  std::vector<std::string> dependents;
  for (const TableFacts::Dependent& each : facts.dependents) {
    if (each.kind == Kind::kModule) {
      dependents.push_back(fmt::format("'{}'", each.name));
    } else if (QuoteTable(each.child) != QuoteTable(facts.table.name)) {
      dependents.push_back(fmt::format("the foreign key '{}' of '{}'", each.name, each.child.name));
    }
  }
  if (!dependents.empty()) throw HasDependents(facts.table.name, dependents);
}

}  // namespace

Script Script::For(const LoadPlan& plan, const std::optional<TableFacts>& facts) {
  const std::string table = QuoteTable(plan.table.name);
  const bool creates = plan.missing() || plan.mode == LoadMode::kReplace;
  const Planner planner(plan, creates ? TableFacts() : *facts);
  Script script = {.checks = planner.Checks(), .transaction = {"BEGIN TRANSACTION"}};
  std::vector<std::string>& statements = script.transaction;
  // A hidden foreign key would cascade, and hidden grants would go with the table.
  if (facts && !facts->sees_all &&
      (plan.mode == LoadMode::kReplace ||
       (plan.mode == LoadMode::kTruncate && facts->is_referenced))) {
    throw Error(ErrorKind::kData, "the server may hide from this user what depends on the table")
        .WithHint("have an administrator GRANT VIEW DEFINITION on the database");
  }
  if (plan.mode == LoadMode::kReplace) {
    RefuseDependents(*facts);
    if (!facts->parts.empty()) throw WouldLose(plan.table.name, facts->parts);
    statements.push_back("DROP TABLE " + table);
  }
  if (creates)
    statements.push_back(
        fmt::format("CREATE TABLE {} {}", table, TableDefinition(plan.table, Bracket)));
  if (plan.mode == LoadMode::kUpsert) planner.Update(statements);
  plan.mode == LoadMode::kTruncate ? planner.Truncate(statements) : planner.Insert(statements);
  return script;
}

}  // namespace tarn::mssql
