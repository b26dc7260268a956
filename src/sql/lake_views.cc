#include "sql/lake_views.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "base/text.h"
#include "catalog/view_record.h"
#include "sql/file_pruning.h"
#include "sql/known_functions.h"
#include "sql/table_scan.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

// Evaluating a formula costs as much as handing DuckDB some dozens of files.
constexpr int64_t kFilesWorthAFormula = 16;
constexpr int kMostFormulas = 8;
// Views that each name the one before twice double the work at every step.
constexpr int kMostViewUses = 1000;

std::vector<std::string> ViewNames(const SqlSession& session, const std::string& table) {
  std::vector<std::string> names = {session.catalog() + ".main." + QuoteName(table)};
  if (const auto parts = SplitAtDot(table)) {
    names.push_back(fmt::format("{}.{}.{}", session.catalog(), QuoteName(parts->first),
                                QuoteName(parts->second)));
  }
  return names;
}

// Whether a word of a statement asks for the list of tables, or for tables named at run time.
bool ReachesAnyTable(const std::string& word) {
  static const std::set<std::string> kWords = {"information_schema",
                                               "json_execute_serialized_sql",
                                               "query",
                                               "query_table",
                                               "show",
                                               "show_tables",
                                               "sqlite_master",
                                               "sqlite_schema",
                                               "tables"};
  return kWords.contains(word) || word.starts_with("duckdb_") || word.starts_with("pg_");
}

std::set<std::string> WordsOf(const std::string& sql) {
  std::set<std::string> words;
  for (const Token& token : Tokenize(sql)) words.insert(Lowercase(token.Value()));
  return words;
}

bool Mentions(const std::set<std::string>& words, const std::string& table) {
  const auto parts = SplitAtDot(Lowercase(table));
  return words.contains(Lowercase(table)) || (parts && words.contains(parts->second));
}

}  // namespace

std::optional<std::pair<std::string, std::string>> SplitAtDot(const std::string& table) {
  const size_t dot = table.find('.');
  if (dot == std::string::npos || dot == 0 || dot + 1 == table.size()) return std::nullopt;
  static const std::set<std::string> kTaken = {"information_schema", "main",   "memory",
                                               "pg_catalog",         "system", "temp"};
  if (kTaken.contains(Lowercase(table.substr(0, dot)))) return std::nullopt;
  return std::pair(table.substr(0, dot), table.substr(dot + 1));
}

void LakeViews::Use(const Catalog& catalog, int64_t snapshot) {
  catalog_ = &catalog;
  snapshot_ = snapshot;
}

std::optional<QueryShape> LakeViews::ReadShape(SqlSession& session, const std::string& sql) const {
  std::optional<QueryShape> shape = ReadQueryShape(session, sql);
  int budget = kMostViewUses;
  return shape && catalog_ != nullptr ? Expanded(session, std::move(*shape), budget) : shape;
}

QueryShape LakeViews::Expanded(SqlSession& session, QueryShape shape, int& budget) const {
  for (TableUse& use : std::exchange(shape.tables, {})) {
    if (const std::optional<TableVersion> view = Resolve(use); view && view->is_plain_view()) {
      if (--budget < 0) {
        throw Error(ErrorKind::kQuery,
                    fmt::format("the query uses plain views over {} times", kMostViewUses))
            .WithHint("make some of them materialized");
      }
      QueryShape inner = ReadQueryShape(session, ViewRecord::Of(*view).definition.sql)
                             .value_or(QueryShape{.outside_input = "the view " + view->name});
      inner.Narrow(use.condition);
      inner = Expanded(session, std::move(inner), budget);
      std::ranges::move(inner.tables, std::back_inserter(shape.tables));
      std::ranges::move(inner.functions, std::back_inserter(shape.functions));
      if (shape.outside_input.empty()) shape.outside_input = inner.outside_input;
      shape.selects += inner.selects;
      shape.samples = shape.samples || inner.samples;
      shape.renames_keyword = shape.renames_keyword || inner.renames_keyword;
    }
    shape.tables.push_back(std::move(use));
  }
  return shape;
}

std::optional<TableVersion> LakeViews::Resolve(const TableUse& use) const {
  std::span<const std::string> parts = use.name;
  for (const std::string_view prefix : {"memory", "main"}) {
    if (parts.size() > 1 && EqualsIgnoringCase(parts[0], prefix)) parts = parts.subspan(1);
  }
  const std::string name = Join(parts, ".");
  if (parts.size() > 1 && SplitAtDot(name) != std::pair(parts[0], parts[1])) return std::nullopt;
  return catalog_->FindTable(name, snapshot_);
}

std::vector<TableVersion> LakeViews::BindPruned(SqlSession& session, const QueryShape& shape) {
  std::vector<TableVersion> tables;
  std::map<std::string, Condition> conditions;
  for (const TableUse& use : shape.tables) {
    std::optional<TableVersion> table = Resolve(use);
    if (!table) continue;
    Condition& any_use = conditions[table->name];
    if (any_use.terms.empty()) tables.push_back(std::move(*table));
    any_use.kind = Condition::Kind::kAny;
    any_use.terms.push_back(use.condition);
  }
  const bool keywords_are_functions =
      !shape.renames_keyword && std::ranges::none_of(tables, [&](const TableVersion& table) {
        return std::ranges::any_of(catalog_->Layout(table).ColumnNames(),
                                   [](const auto& name) { return ReadsClock(Lowercase(name)); });
      });
  for (const TableVersion& table : tables) {
    if (keywords_are_functions && table.files >= kFilesWorthAFormula) {
      int budget = kMostFormulas;
      EvaluateFormulas(session, conditions[table.name], budget);
    }
  }
  for (const TableVersion& table : tables) Bind(session, table, conditions[table.name]);
  return tables;
}

bool LakeViews::BindMentioned(SqlSession& session, const std::string& sql) {
  const std::set<std::string> words = WordsOf(sql);
  const bool all = std::ranges::any_of(words, ReachesAnyTable);
  const auto before = bound_;
  auto gone = bound_;
  std::set<std::string> visited;
  for (const TableVersion& table : catalog_->TablesAndViews(snapshot_)) {
    const bool was_bound = gone.erase(table.name) > 0;
    const bool mentioned = Mentions(words, table.name);
    try {
      if (was_bound || all || mentioned) BindWhole(session, table, visited);
    } catch (const Error& error) {
      // A broken view stops only the statements that name it.
      if (mentioned || !table.is_plain_view() || error.kind() != ErrorKind::kQuery) throw;
    }
  }
  for (const auto& [table, version] : gone) {
    for (const std::string& view : ViewNames(session, table))
      session.Execute("DROP VIEW IF EXISTS " + view);
    bound_.erase(table);
  }
  return bound_ != before;
}

void LakeViews::BindWhole(SqlSession& session, const TableVersion& table,
                          std::set<std::string>& visited) {
  if (std::ranges::count(hidden_, Lowercase(table.name)) > 0) return;
  if (!visited.insert(table.name).second) return;
  std::string tag = catalog_->VersionTag(table);
  if (table.is_plain_view()) {
    // Its columns may follow those of its tables.
    for (const std::string& name : ViewRecord::Of(table).inputs) {
      const TableVersion input = catalog_->Table(name, snapshot_);
      BindWhole(session, input, visited);
      if (bound_.contains(input.name)) tag += bound_[input.name].value_or("");
    }
    tag = WideHash(tag).ToHex();
  }
  if (bound_.contains(table.name) && bound_[table.name] == tag) return;
  Bind(session, table, {});
  bound_[table.name] = tag;
}

void LakeViews::EvaluateFormulas(SqlSession& session, Condition& condition, int& budget) {
  for (Condition& term : condition.terms) EvaluateFormulas(session, term, budget);
  if (condition.column.empty() || !condition.literal.type.empty() || budget-- <= 0) return;
  if (!std::exchange(holds_clock_, true)) session.Execute("BEGIN");
  condition.literal = EvaluateFormula(session, condition.literal).value_or(Literal());
}

void LakeViews::ReleaseClock(SqlSession& session) {
  if (!holds_clock_) return;
  // If the query failed, this rolls back the views that were made for it.
  session.Execute("COMMIT");
  holds_clock_ = false;
  for (auto& [table, version] : bound_) version.reset();
}

void LakeViews::Bind(SqlSession& session, const TableVersion& table, const Condition& condition) {
  const TableLayout layout = catalog_->Layout(table);
  const std::vector<DataFile> files = PruneFiles(FileIndex(*catalog_, table), layout, condition);
  if (const auto parts = SplitAtDot(table.name)) {
    session.Execute("CREATE SCHEMA IF NOT EXISTS " + session.catalog() + "." +
                    QuoteName(parts->first));
  }
  std::string rows = table.is_plain_view() ? ViewRecord::Of(table).definition.sql
                                           : ScanSql(session, catalog_->paths().Data(table.name),
                                                     layout, files, false);
  try {
    // DuckDB refuses a view whose columns depend on the data.
    if (table.is_plain_view() && HasOpenPivot(rows)) {
      const std::string result = "temp.main." + QuoteName("pivot of " + table.name);
      session.Execute(fmt::format("CREATE OR REPLACE TEMP TABLE {} AS {}", result, rows));
      rows = "FROM " + result;
    }
    for (const std::string& view : ViewNames(session, table.name)) {
      session.Execute(fmt::format("CREATE OR REPLACE VIEW {} AS {}", view, rows));
      rows = "FROM " + view;
    }
  } catch (Error& error) {
    if (table.is_plain_view()) error.AddContext(fmt::format("view '{}'", table.name));
    throw;
  }
  bound_[table.name] = std::cmp_equal(files.size(), table.files)
                           ? std::optional(catalog_->VersionTag(table))
                           : std::nullopt;
}

}  // namespace tarn
