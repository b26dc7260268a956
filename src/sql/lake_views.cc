#include "sql/lake_views.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "sql/file_pruning.h"
#include "sql/known_functions.h"
#include "sql/table_scan.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

// Evaluating a formula costs as much as handing DuckDB some dozens of files.
constexpr int64_t kFilesWorthAFormula = 16;
constexpr int kMostFormulas = 8;

// `staging.dec23` answers to that and to "staging.dec23". The first part is a schema.
std::optional<std::pair<std::string, std::string>> SplitAtDot(const std::string& table) {
  const size_t dot = table.find('.');
  if (dot == std::string::npos || dot == 0 || dot + 1 == table.size()) return std::nullopt;
  static const std::set<std::string> kTaken = {"information_schema", "main",   "memory",
                                               "pg_catalog",         "system", "temp"};
  if (kTaken.contains(Lowercase(table.substr(0, dot)))) return std::nullopt;
  return std::pair(table.substr(0, dot), table.substr(dot + 1));
}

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

void LakeViews::Use(const Catalog& catalog, int64_t snapshot) {
  catalog_ = &catalog;
  snapshot_ = snapshot;
  read_ahead_.clear();
}

void LakeViews::ReadAhead(const std::string& sql) {
  const std::set<std::string> words = WordsOf(sql);
  for (const TableVersion& table : catalog_->Tables(snapshot_)) {
    if (Mentions(words, table.name)) read_ahead_[table.name] = catalog_->Files(table);
  }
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
  for (const TableVersion& table : catalog_->Tables(snapshot_)) {
    if (std::ranges::count(hidden_, Lowercase(table.name)) > 0) continue;
    const bool was_bound = gone.erase(table.name) > 0;
    if (was_bound ? bound_[table.name] != catalog_->VersionTag(table)
                  : all || Mentions(words, table.name))
      Bind(session, table, {});
  }
  for (const auto& [table, version] : gone) {
    for (const std::string& view : ViewNames(session, table))
      session.Execute("DROP VIEW IF EXISTS " + view);
    bound_.erase(table);
  }
  return bound_ != before;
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
  const auto listed = read_ahead_.extract(table.name);
  const std::vector<DataFile> files =
      PruneFiles(listed ? std::move(listed.mapped()) : catalog_->Files(table), layout, condition,
                 [&](int64_t column_id) { return catalog_->Stats(table, column_id); });
  if (const auto parts = SplitAtDot(table.name)) {
    session.Execute("CREATE SCHEMA IF NOT EXISTS " + session.catalog() + "." +
                    QuoteName(parts->first));
  }
  std::string rows = ScanSql(session, catalog_->paths().Data(table.name), layout, files, false);
  for (const std::string& view : ViewNames(session, table.name)) {
    session.Execute(fmt::format("CREATE OR REPLACE VIEW {} AS {}", view, rows));
    rows = "FROM " + view;
  }
  bound_[table.name] = std::cmp_equal(files.size(), table.files)
                           ? std::optional(catalog_->VersionTag(table))
                           : std::nullopt;
}

}  // namespace tarn
