#include "view/planner/flat_query.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "catalog/view_record.h"
#include "sql/known_functions.h"
#include "sql/table_scan.h"

namespace tarn::planner {
namespace {

// Each input that changes adds a term which names them all.
constexpr size_t kMostInputs = 32;

// Replaces each name of a WITH clause or a plain view by its query.
class Inliner {
 public:
  Inliner(SqlSession& session, const LakeViews& names) : session_(session), names_(names) {}

  void Inline(Node& node) {
    if (!node.is_structured()) return;
    const std::string_view type = Text(node, "type");
    if (type.ends_with("CTE_NODE")) throw Unprovable("WITH RECURSIVE");
    if (type == "BASE_TABLE") return InlineTable(node);
    const size_t outer = clauses_.size();
    if (node.contains("cte_map")) {
      for (Node& clause : node["cte_map"]["map"]) {
        Inline(clause);
        clauses_.push_back(std::move(clause));
      }
      node["cte_map"] = Node::object();
    }
    for (Node& child : node) Inline(child);
    clauses_.resize(outer);
  }

 private:
  void InlineTable(Node& table) {
    if (!Child(table, "at_clause").empty()) throw Unprovable("AT");
    TableUse use;
    for (const char* part : {"catalog_name", "schema_name", "table_name"}) {
      if (!Text(table, part).empty()) use.name.emplace_back(Text(table, part));
    }
    if (Text(table, "alias").empty()) table["alias"] = use.name.back();
    for (const Node& clause : std::views::reverse(clauses_)) {
      if (use.name.size() > 1 || !EqualsIgnoringCase(Text(clause, "key"), use.name[0])) continue;
      return Substitute(table, clause["value"]["query"]["node"], Child(clause["value"], "aliases"));
    }
    const std::optional<TableVersion> found = names_.Resolve(use);
    if (!found) throw Unprovable(fmt::format("'{}'", Join(use.name, ".")));
    if (found->is_plain_view()) {
      Node query = ParseQuery(session_, ViewRecord::Of(*found).definition.sql);
      Inliner(session_, names_).Inline(query);
      return Substitute(table, query, Node::array());
    }
    table["table_name"] = found->name;
    table["schema_name"] = table["catalog_name"] = "";
  }

  static void Substitute(Node& table, const Node& query, const Node& column_names) {
    // Clauses that each name the one before twice double at every step.
    constexpr size_t kMostNodes = 20'000;
    size_t nodes = 0;
    Walk(query, [&](const Node&) { return ++nodes <= kMostNodes; });
    if (nodes > kMostNodes) throw Unprovable("the size of the query");
    Node names = table["column_name_alias"];
    for (size_t i = names.size(); i < column_names.size(); ++i) names.push_back(column_names[i]);
    table = {{"type", "SUBQUERY"},
             {"alias", table["alias"]},
             {"column_name_alias", names},
             {"subquery", {{"node", query}}}};
  }

  SqlSession& session_;
  const LakeViews& names_;
  std::vector<Node> clauses_;
};

// Calls `rewrite` for each expression, and replaces it by the SQL that this returns, if any.
template <typename Rewrite>
void ReplaceExpressions(Node& tree, Rewrite rewrite) {
  Walk(tree, [&](Node& node) {
    const std::string sql = rewrite(node);
    if (!sql.empty()) node = Raw(sql, std::string(Text(node, "alias")));
    return sql.empty();
  });
}

// DuckDB prints 1e6 as it does the decimal 1000000.0.
std::string ExactDouble(const Node& node) {
  const Node& value = Child(node, "value");
  if (Text(node, "class") != "CONSTANT" || Text(Child(value, "type"), "id") != "DOUBLE") return "";
  return fmt::format("{:.17e}", value["value"].get<double>());
}

std::string ClockParameter(const Node& node) {
  const std::vector<std::string> column = ColumnName(node);
  const std::string name = column.size() == 1 ? column[0] : FunctionName(node);
  const bool is_call = column.empty() || IsFunctionKeyword(name);
  if (!is_call || !ReadsClock(name)) return "";
  return name == "current_date" || name == "today" ? "$today" : "$now";
}

bool HasClock(const Node& tree) {
  bool found = false;
  Walk(tree, [&](const Node& node) { return !(found = found || !ClockParameter(node).empty()); });
  return found;
}

// The input in `from` that has every column of the condition, if filtering it first is the same.
std::optional<size_t> FilteredInput(const FlatQuery& query, const Node& from,
                                    const Node& condition) {
  if (Text(from, "type") == "JOIN" && Text(from, "alias").empty()) {
    for (const char* side : {"left", "right"}) {
      if (!KeepsSide(from, side)) continue;
      if (const auto input = FilteredInput(query, from[side], condition)) return input;
    }
  }
  const std::optional<size_t> input = InputOf(from);
  if (!input || !Child(from, "column_name_alias").empty()) return std::nullopt;
  const auto is_foreign = [&](const Node& node) {
    const std::string_view kind = Text(node, "class");
    if (kind == "SUBQUERY" || kind == "STAR" || kind == "POSITIONAL_REFERENCE") return true;
    const std::vector<std::string> name = ColumnName(node);
    if (name.empty() || !ClockParameter(node).empty()) return false;
    return name.size() > 2 || !query.layouts[*input].Find(name.back()) ||
           (name.size() == 2 && !EqualsIgnoringCase(name[0], Text(from, "alias")));
  };
  return FindOwn(condition, is_foreign).empty() ? input : std::nullopt;
}

// Moves the terms of a WHERE clause that read the clock into the inputs that they filter.
void TakeWindows(FlatQuery& query, const Node& from, Node& condition) {
  if (Text(condition, "type") == "CONJUNCTION_AND") {
    for (Node& term : condition["children"]) TakeWindows(query, from, term);
    return;
  }
  const auto input = HasClock(condition) ? FilteredInput(query, from, condition) : std::nullopt;
  if (!input) return;
  ReplaceExpressions(condition, ClockParameter);
  std::string& window = query.plan.inputs[*input].window;
  window += (window.empty() ? "(" : " AND (") + PrintExpression(*query.session, condition) + ")";
  condition = Raw("true");
}

}  // namespace

FlatQuery::FlatQuery(SqlSession& sql_session, const Catalog& catalog, const LakeViews& names,
                     const std::string& sql)
    : session(&sql_session), tree(ParseQuery(sql_session, sql)) {
  Inliner(*session, names).Inline(tree);
  Walk(tree, [&](Node& node) {
    if (Text(node, "class") == "COLLATE") throw Unprovable("COLLATE");
    if (Text(node, "type") != "BASE_TABLE") return true;
    const TableVersion table = names.Resolve({.name = {node["table_name"]}}).value();
    node["table_name"] = InputName(plan.inputs.size());
    plan.inputs.push_back({.table = table.name, .alias = node["alias"]});
    layouts.push_back(catalog.Layout(table));
    rows.push_back(table.rows);
    return false;
  });
  if (plan.inputs.empty()) throw Unprovable("a query without a table");
  if (plan.inputs.size() > kMostInputs)
    throw Unprovable(fmt::format("over {} tables", kMostInputs));

  const Node exact = tree;
  ReplaceExpressions(tree, ExactDouble);
  if (!SameTree(ParseQuery(*session, Print(tree)), exact)) {
    throw Unprovable("SQL that DuckDB does not print back as it was");
  }

  Walk(tree, [&](Node& node) {
    if (node.contains("where_clause")) TakeWindows(*this, node["from_table"], node["where_clause"]);
    return true;
  });
  plan.reads_clock = HasClock(tree);
  ReplaceExpressions(tree, ClockParameter);
}

AnswerColumns FlatQuery::Columns(const std::string& sql) const {
  return Describe(*session, OverNothing(sql));
}

TableLayout FlatQuery::ColumnsOf(const Node& from) const {
  const Node star = ParseQuery(*session, "SELECT *")["select_list"];
  TableLayout layout;
  for (std::string& name : Columns(Print(Select(star, from))).names)
    layout.columns.push_back({.name = std::move(name)});
  return layout;
}

std::string FlatQuery::OverNothing(const std::string& sql) const {
  std::vector<std::string> empty;
  empty.reserve(layouts.size());
  for (const TableLayout& layout : layouts)
    empty.push_back(ScanSql(*session, "", layout, {}, false));
  return WithInputs(empty, AtTime(sql, 0));
}

std::optional<size_t> InputOf(const Node& node) {
  const std::string_view name = Text(node, "table_name");
  for (size_t input = 0; !name.empty() && input < kMostInputs; ++input) {
    if (name == InputName(input)) return input;
  }
  return std::nullopt;
}

std::vector<size_t> InputsIn(const Node& tree) {
  std::vector<size_t> inputs;
  Walk(tree, [&](const Node& node) {
    if (const auto input = InputOf(node)) inputs.push_back(*input);
    return true;
  });
  return inputs;
}

}  // namespace tarn::planner
