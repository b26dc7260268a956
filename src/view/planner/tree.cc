#include "view/planner/tree.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "sql/known_functions.h"
#include "sql/query_shape.h"
#include "sql/tokens.h"

namespace tarn::planner {
namespace {

constexpr std::string_view kRawMark = "__tarn_sql ";

// Without the members that say nothing.
Node Essence(const Node& node) {
  if (!node.is_structured()) return node;
  Node essence;
  for (const auto& [key, child] : node.items()) {
    Node value = Essence(child);
    if (node.is_array()) {
      essence.push_back(std::move(value));
    } else if (key != "query_location" && !value.is_null() &&
               !(value.is_string() && Text(node, key.c_str()).empty())) {
      essence[key] = std::move(value);
    }
  }
  return essence;
}

}  // namespace

Node ParseQuery(SqlSession& session, const std::string& sql) {
  const Node tree = syntax::Parse(session, sql, /*sparse=*/false);
  if (Child(tree, "statements").size() != 1) throw Unprovable("SQL that DuckDB gives no tree of");
  return tree["statements"][0]["node"];
}

std::string PrintQuery(SqlSession& session, const Node& query) {
  const std::string printed = SqlOfNode(session, query.dump());
  std::string sql = printed;
  const std::vector<Token> tokens = Tokenize(printed);
  for (const Token& token : std::views::reverse(tokens)) {
    if (token.kind != Token::Kind::kName || !token.Value().starts_with(kRawMark)) continue;
    sql.replace(token.text.data() - printed.data(), token.text.size(),
                "(" + token.Value().substr(kRawMark.size()) + ")");
  }
  return sql;
}

std::string PrintExpression(SqlSession& session, const Node& expression) {
  const std::string select =
      PrintQuery(session, Select(Node::array({expression}), {{"type", "EMPTY"}}));
  return select.substr(select.find(' ') + 1);
}

bool SameTree(const Node& a, const Node& b) {
  const auto unnamed = [](Node node) {
    node.erase("alias");
    return Essence(node);
  };
  return unnamed(a) == unnamed(b);
}

Node Raw(const std::string& sql, std::string_view alias) {
  return {{"class", "COLUMN_REF"},
          {"type", "COLUMN_REF"},
          {"alias", alias},
          {"column_names", Node::array({std::string(kRawMark) + sql})}};
}

Node Select(Node items, Node from) {
  return {{"type", "SELECT_NODE"},
          {"cte_map", Node::object()},
          {"aggregate_handling", "STANDARD_HANDLING"},
          {"select_list", std::move(items)},
          {"from_table", std::move(from)}};
}

Node TableNamed(std::string_view name) { return {{"type", "BASE_TABLE"}, {"table_name", name}}; }

std::vector<std::string> ColumnName(const Node& node) {
  std::vector<std::string> parts;
  if (Text(node, "class") != "COLUMN_REF") return parts;
  for (const Node& part : node["column_names"]) parts.push_back(Lowercase(part.get<std::string>()));
  if (parts[0].starts_with(kRawMark)) parts.clear();
  return parts;
}

std::string FunctionName(const Node& node) {
  return Text(node, "class") == "FUNCTION" ? Lowercase(Text(node, "function_name")) : "";
}

std::vector<const Node*> FindOwn(const Node& node, const std::function<bool(const Node&)>& wanted) {
  std::vector<const Node*> found;
  Walk(node, [&](const Node& each) {
    if (wanted(each)) found.push_back(&each);
    return &each != &Child(node, "from_table") && !each.contains("node");
  });
  return found;
}

std::vector<const Node*> WindowsOf(const Node& select) {
  return FindOwn(select, [](const Node& node) { return Text(node, "class") == "WINDOW"; });
}

std::vector<const Node*> AggregatesOf(const Node& node) {
  return FindOwn(node, [](const Node& each) { return IsAggregate(FunctionName(each)); });
}

bool IsGrouped(const Node& select) {
  return !Child(select, "group_sets").empty() || !Child(select, "having").empty() ||
         Text(select, "aggregate_handling") != "STANDARD_HANDLING" || !AggregatesOf(select).empty();
}

std::string ModifierOf(const Node& query) {
  std::string found;
  for (const Node& modifier : Child(query, "modifiers")) {
    if (Text(modifier, "type") == "DISTINCT_MODIFIER") {
      found = Child(modifier, "distinct_on_targets").empty() ? "DISTINCT" : "DISTINCT ON";
    } else if (Text(modifier, "type") != "ORDER_MODIFIER") {
      return "LIMIT";
    }
  }
  return found;
}

std::string ObstacleOf(const Node& select) {
  if (const auto windows = WindowsOf(select); !windows.empty()) {
    return Lowercase(Text(*windows[0], "function_name")) + "() OVER";
  }
  const std::string modifier = ModifierOf(select);
  return modifier.empty() && IsGrouped(select) ? "GROUP BY" : modifier;
}

bool KeepsSide(const Node& join, std::string_view side) {
  const std::string_view kind = Text(join, "ref_type");
  const std::string_view type = Text(join, "join_type");
  if (kind != "REGULAR" && kind != "CROSS" && kind != "NATURAL") return false;
  if (side == "right") return type == "INNER" || type == "RIGHT";
  return type == "INNER" || type == "LEFT" || type == "SEMI" || type == "ANTI";
}

void RequireRepeatable(const Node& node) {
  Walk(node, [](const Node& each) {
    const std::string function = FunctionName(each);
    const std::string_view kind = Text(each, "ref_type");
    if (kind == "ASOF" || kind == "POSITIONAL") throw Unprovable(std::string(kind) + " JOIN");
    if (Text(each, "type") == "PIVOT") throw Unprovable("PIVOT");
    if (Text(each, "class") == "WINDOW") throw Unprovable("a window function in a subquery");
    if (const std::string modifier = ModifierOf(each);
        !modifier.empty() && modifier != "DISTINCT") {
      throw Unprovable(modifier + " in a subquery");
    }
    // The others may depend on the order of the rows, as a sum of floats does.
    if (IsAggregate(function) && !function.starts_with("count") && function != "min" &&
        function != "max") {
      throw Unprovable(function + "() in a subquery");
    }
    return true;
  });
}

}  // namespace tarn::planner
