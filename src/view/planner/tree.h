#pragma once

#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "sql/session.h"
#include "sql/syntax_tree.h"

// Searches, builds and prints the trees of DuckDB's parser.
namespace tarn::planner {

using syntax::Child;
using syntax::Node;
using syntax::Text;

// Thrown where a cheaper refresh cannot be proved right.
struct Unprovable : std::exception {
  explicit Unprovable(std::string what) : clause(std::move(what)) {}
  std::string clause;
};

// The tree of one query. Throws Unprovable if DuckDB gives none.
Node ParseQuery(SqlSession& session, const std::string& sql);
std::string PrintQuery(SqlSession& session, const Node& query);
std::string PrintExpression(SqlSession& session, const Node& expression);
// Whether two trees say the same. A name that the whole expression is given does not count.
bool SameTree(const Node& a, const Node& b);

// An expression that prints as `sql`.
Node Raw(const std::string& sql, std::string_view alias = "");
Node Select(Node items, Node from);
Node TableNamed(std::string_view name);

// Calls `visit` for each object in the tree, but not below those for which it returns false.
template <typename Tree, typename Visitor>
void Walk(Tree& node, const Visitor& visit) {
  if (!node.is_structured() || (node.is_object() && !visit(node))) return;
  for (Tree& child : node) Walk(child, visit);
}

// The parts of a column's name, in lower case. Empty for any other node, Raw's too.
std::vector<std::string> ColumnName(const Node& node);
// In lower case. Empty unless the node calls a function, other than over a window.
std::string FunctionName(const Node& node);

// The nodes that `wanted` picks in a SELECT's own clauses or in an expression, not in subqueries.
std::vector<const Node*> FindOwn(const Node& node, const std::function<bool(const Node&)>& wanted);
std::vector<const Node*> WindowsOf(const Node& select);
std::vector<const Node*> AggregatesOf(const Node& node);

bool IsGrouped(const Node& select);
// The first of LIMIT, DISTINCT ON and DISTINCT that a query has, or nothing.
std::string ModifierOf(const Node& query);
// The first clause by which a SELECT's rows depend on one another, or nothing.
std::string ObstacleOf(const Node& select);
// Whether a join gives rows for each row of a side, "left" or "right", whatever its other rows.
bool KeepsSide(const Node& join, std::string_view side);

// Throws Unprovable if two runs of anything in the tree may give different rows.
void RequireRepeatable(const Node& node);

}  // namespace tarn::planner
