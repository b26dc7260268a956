#include "connectors/duckdb/script.h"

#include <fmt/format.h>

#include <ranges>

#include "connectors/duckdb/schema.h"
#include "connectors/replacement.h"
#include "connectors/target_sql.h"

namespace tarn::duckdb {
namespace {

void PlanStage(const LoadPlan& plan, Script& script) {
  TargetTable stage;
  for (const LoadedColumn& column : plan.columns) {
    const std::string type =
        column.form.as_is ? column.source.sql_type : column.form.type.SqlName();
    if (column.form.as_is && type != column.target.declared) {
      const std::string name = QuoteName(column.target.name);
      script.checks.push_back(
          {.column = stage.columns.size(),
           .sql = fmt::format(
               "SELECT * FROM (SELECT row_number() OVER () - 1 AS place, {0} AS tarn_value FROM "
               "temp.{1}) WHERE "
               "TRY_CAST(TRY_CAST(tarn_value AS {2}) AS {3}) IS DISTINCT FROM tarn_value LIMIT 1",
               name, kStage, column.target.declared, type)});
    }
    stage.columns.push_back({.name = column.target.name, .declared = type});
  }
  script.make_stage =
      fmt::format("CREATE OR REPLACE TEMP TABLE {} {}", kStage, TableDefinition(stage));
}

// DuckDB deletes no row that another refers to, so the children step aside and then come back.
void PlanTruncate(SqlSession& session, const TableName& table, Script& script) {
  const std::vector<TableName> descendants = DescendantsOf(session, table);
  for (const TableName& child : descendants | std::views::reverse) {
    const std::string kept = "temp." + QuoteName("tarn_kept_" + child.name);
    std::vector<std::string> stored;
    const std::vector<TargetColumn> columns = DescribeTable(session, child)->columns;
    for (const TargetColumn& column : columns) {
      if (!column.computed) stored.push_back(QuoteName(column.name));
    }
    script.before.push_back(fmt::format("CREATE TEMP TABLE {} AS SELECT {} FROM {}", kept,
                                        Join(stored, ", "), QuoteTable(child)));
    script.before.push_back("DELETE FROM " + QuoteTable(child));
    script.returns.insert(
        script.returns.begin(),
        {.table = child.name,
         .sql = fmt::format("INSERT INTO {} BY NAME FROM {}", QuoteTable(child), kept)});
  }
  script.before.push_back("DELETE FROM " + QuoteTable(table));
}

void PlanReplacement(SqlSession& session, const LoadPlan& plan, Script& script) {
  const TableName& name = plan.table.name;
  if (const auto dependents = DependentsOf(session, name); !dependents.empty())
    throw HasDependents(name, dependents);
  Replacement replacement(DescribeTable(session, name).value(), DefinitionOf(session, name),
                          plan.table);
  script.before = {"DROP TABLE " + QuoteTable(name),
                   fmt::format("CREATE TABLE {} {}", QuoteTable(name), replacement.Definition())};
  for (const auto& index : IndexesOf(session, name)) {
    if (replacement.KeepsIndex(*index[0], *index[1])) script.before.push_back(*index[1]);
  }
  script.notes = replacement.Notes();
}

}  // namespace

ValueForm FormFor(const TargetColumn& target, const QueryColumn& source) {
  const std::optional<DataType> type = ParseSqlType(target.declared);
  if (type && type->SqlName() == target.declared && target.declared != source.sql_type)
    return {.type = *type};
  return {.type = source.type, .as_is = true};
}

Script Script::For(SqlSession& session, const LoadPlan& plan) {
  const TableName& name = plan.table.name;
  const std::string table = QuoteTable(name);
  Script script;
  if (plan.mode == LoadMode::kReplace) PlanReplacement(session, plan, script);
  if (plan.mode == LoadMode::kTruncate) PlanTruncate(session, name, script);
  // It frees the old rows' blocks for the new ones.
  if (!script.before.empty()) script.before.emplace_back("CHECKPOINT");
  if (plan.missing() && !name.schema.empty())
    script.before.push_back("CREATE SCHEMA IF NOT EXISTS " + QuoteName(name.schema));
  if (plan.missing())
    script.before.push_back(fmt::format("CREATE TABLE {} {}", table, TableDefinition(plan.table)));
  script.before.emplace_back("BEGIN");

  PlanStage(plan, script);
  const std::string stage = fmt::format("temp.{}", kStage);
  const ColumnLists columns(plan);
  script.drain_stage =
      plan.mode == LoadMode::kUpsert
          ? MergeStatements(columns, table, stage, columns.KeysMatch())
          : std::vector{fmt::format("INSERT INTO {} BY NAME FROM {}", table, stage)};
  return script;
}

}  // namespace tarn::duckdb
