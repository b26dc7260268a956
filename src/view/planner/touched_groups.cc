#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "view/planner/key_tracer.h"
#include "view/planner/methods.h"

namespace tarn::planner {
namespace {

// The deepest SELECT whose rows depend on one another, among those that only wrap each other.
Node* InnermostBlocking(Node& query) {
  if (Text(query, "type") != "SELECT_NODE") return nullptr;
  Node& from = query["from_table"];
  Node* inner =
      Text(from, "type") == "SUBQUERY" ? InnermostBlocking(from["subquery"]["node"]) : nullptr;
  return inner != nullptr || ObstacleOf(query).empty() ? inner : &query;
}

// Finds the columns of a SELECT that are the same throughout each group and each window's
// partition, and the expression that gives each from a row of its FROM clause.
class KeyFinder {
 public:
  KeyFinder(const FlatQuery& query, const Node& select)
      : select_(select),
        windows_(WindowsOf(select)),
        inputs_(query.ColumnsOf(select["from_table"])) {
    const Node& items = select["select_list"];
    const std::vector<std::string> names = query.Columns(query.Print(select)).names;
    // The items after a leading `*` are counted from the end.
    const bool leads_with_star = Expands(items[0]);
    if (std::any_of(items.begin() + 1, items.end(), Expands)) return;
    if (leads_with_star) AddFromStar(items[0]);
    for (size_t i = leads_with_star ? 1 : 0; i < items.size(); ++i) {
      if (IsKey(items[i])) Add(names[names.size() - items.size() + i], items[i]);
    }
  }

  KeyColumns columns;
  std::vector<Node> expressions;

 private:
  void Add(const std::string& name, Node expression) {
    expression["alias"] = "";
    columns[Lowercase(name)] = expressions.size();
    expressions.push_back(std::move(expression));
  }

  void AddFromStar(const Node& star) {
    if (windows_.empty() || !Child(star, "exclude_list").empty() ||
        !Child(star, "qualified_exclude_list").empty()) {
      return;
    }
    const Node& from = select_["from_table"];
    const bool is_join = Text(from, "type") == "JOIN";
    const std::string alias =
        Lowercase(is_join ? Text(star, "relation_name") : Text(from, "alias"));
    if (!IsPlainStar(star, from, alias)) return;
    for (const Node& part : Child(*windows_[0], "partitions")) {
      const std::vector<std::string> name = ColumnName(part);
      const bool is_ours = name.size() == 2 ? name[0] == alias
                                            : name.size() == 1 && !is_join && inputs_.Find(name[0]);
      if (is_ours && IsKey(part)) Add(name.back(), part);
    }
  }

  // In a grouped query, an item without an aggregate follows from the group's keys.
  bool IsKey(const Node& item) const {
    const auto is_subquery = [](const Node& node) { return node.contains("node"); };
    if (!AggregatesOf(item).empty() || !WindowsOf(item).empty() ||
        !FindOwn(item, is_subquery).empty() ||
        FindOwn(item, [](const Node& node) { return !ColumnName(node).empty(); }).empty()) {
      return false;
    }
    const std::string alias = Lowercase(Text(item, "alias"));
    const auto is_item = [&](const Node& part) {
      return SameTree(part, item) ||
             (ColumnName(part) == std::vector{alias} && !inputs_.Find(alias));
    };
    return std::ranges::all_of(windows_, [&](const Node* window) {
      return std::ranges::any_of(Child(*window, "partitions"), is_item);
    });
  }

  const Node& select_;
  const std::vector<const Node*> windows_;
  const TableLayout inputs_;
};

}  // namespace

Candidate PlanTouchedGroups(const FlatQuery& query, const TableLayout& columns) {
  Node whole = query.tree;
  Node* const select = InnermostBlocking(whole);
  if (select == nullptr) throw Unprovable("");
  const KeyFinder found(query, *select);
  const KeyOrigin origin = [&](const Node& node) {
    return &node == select ? std::optional(found.columns) : std::nullopt;
  };
  std::vector<size_t> view_keys;
  std::vector<std::string> keys;
  Node items = Node::array();
  for (const auto& [name, key] : TraceKeys(whole, origin)) {
    const std::optional<size_t> column = columns.Find(name);
    if (!column || columns.columns[*column].type.IsNested() ||
        columns.columns[*column].type.IsFloat())
      continue;
    view_keys.push_back(*column);
    keys.push_back(PrintExpression(*query.session, found.expressions[key]));
    items.push_back(Raw(keys.back(), Grouping::Column(items.size())));
  }
  if (keys.empty()) throw Unprovable("");

  Node core = Select(items, (*select)["from_table"]);
  Node& filter = (*select)["where_clause"];
  core["where_clause"] = filter;
  Candidate candidate = PlanRows(query, core);
  filter = Raw(fmt::format("({}) AND {}",
                           filter.empty() ? "true" : PrintExpression(*query.session, filter),
                           ViewPlan::kWanted));
  ViewPlan& plan = candidate.plan;
  plan.method = Method::kGroup;
  plan.view_keys = std::move(view_keys);
  plan.group_keys = std::move(keys);
  plan.whole = query.Print(whole);
  for (size_t i = 0; i < plan.inputs.size(); ++i) {
    if (plan.inputs[i].role != PlanInput::Role::kFinish) continue;
    plan.inputs[i].role = PlanInput::Role::kFixed;
    candidate.obstacles[i] = "a subquery";
  }
  return candidate;
}

}  // namespace tarn::planner
