#include "view/planner/group_splitter.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "sql/known_functions.h"

namespace tarn::planner {
namespace {

Node Named(Node expression, std::string_view alias) {
  expression["alias"] = alias;
  return expression;
}

// Adds an expression to a list unless it is there, and returns its index.
size_t Intern(std::vector<Node>& list, const Node& expression) {
  const auto found =
      std::ranges::find_if(list, [&](const Node& other) { return SameTree(other, expression); });
  if (found != list.end()) return found - list.begin();
  list.push_back(expression);
  return list.size() - 1;
}

class Splitter {
 public:
  Splitter(const FlatQuery& query, Node select) : query_(query), select_(std::move(select)) {}

  SplitGroups Split() && {
    if (Child(select_, "group_sets").size() > 1) throw Unprovable("GROUPING SETS");
    for (Node& item : select_["select_list"]) {
      RefuseStars(item);
      item = Resolved(item);
      const std::string alias = Lowercase(Text(item, "alias"));
      const std::vector<std::string> column = ColumnName(item);
      if (!alias.empty() && (column.empty() || column.back() != alias)) aliases_[alias] = item;
    }
    FindKeys();

    Node& rest = split_.rest = Select(select_["select_list"], TableNamed(SplitGroups::kGroups));
    for (Node& item : rest["select_list"]) split_.items.push_back(Rewrite(item));
    Rewrite(rest["where_clause"] = Resolved(Child(select_, "having")));
    Rewrite(rest["qualify"] = Child(select_, "qualify"));
    if (!ModifierOf(select_).empty() && !only_distinct_) {
      RewriteModifiers(rest["modifiers"] = select_["modifiers"]);
    }

    Node items = Node::array();
    for (const Node& key : keys_) items.push_back(Named(key, Grouping::Column(items.size())));
    for (size_t i = 0; i < operands_.size(); ++i) items.push_back(Named(operands_[i], Operand(i)));
    if (items.empty()) items.push_back(Raw("1"));
    split_.core = Select(items, select_["from_table"]);
    split_.core["where_clause"] = Resolved(Child(select_, "where_clause"));
    split_.keys = keys_.size();
    return std::move(split_);
  }

 private:
  static std::string Operand(size_t index) { return fmt::format("tarn_a{}", index); }

  static void RefuseStars(const Node& expression) {
    const auto is_star = [](const Node& node) {
      return Text(node, "class") == "STAR" || Text(node, "class") == "POSITIONAL_REFERENCE";
    };
    if (!FindOwn(expression, is_star).empty()) throw Unprovable("* among groups");
  }

  bool IsInputColumn(const std::string& name) {
    if (!columns_) columns_ = query_.ColumnsOf(select_["from_table"]);
    return columns_->Find(name).has_value();
  }

  // With the items that it names by their aliases written out. A column of the input goes first.
  Node Resolved(Node expression) {
    Walk(expression, [&](Node& node) {
      const std::vector<std::string> name = ColumnName(node);
      if (name.size() == 1 && aliases_.contains(name[0]) && !IsInputColumn(name[0])) {
        node = Named(aliases_[name[0]], std::string(Text(node, "alias")));
        return false;
      }
      return Text(node, "class") != "LAMBDA" && Text(node, "class") != "SUBQUERY";
    });
    return expression;
  }

  void FindKeys() {
    const Node& items = select_["select_list"];
    only_distinct_ = !IsGrouped(select_);
    if (only_distinct_ || Text(select_, "aggregate_handling") == "FORCE_AGGREGATES") {
      const auto names_column = [](const Node& node) { return !ColumnName(node).empty(); };
      for (const Node& item : items) {
        // GROUP BY ALL passes over constants.
        const bool varies = only_distinct_ || !FindOwn(item, names_column).empty();
        if (varies && AggregatesOf(item).empty()) Intern(keys_, item);
      }
    }
    for (const Node& key : Child(select_, "group_expressions")) {
      RefuseStars(key);
      const Node& value = Child(key, "value");
      const bool is_ordinal =
          Text(key, "class") == "CONSTANT" && Text(value["type"], "id") == "INTEGER";
      Intern(keys_, is_ordinal ? items.at(value["value"].get<size_t>() - 1) : Resolved(key));
    }
  }

  // The key that an expression is. `t.g` and `g` are one column, unless `g` is an alias too.
  std::optional<size_t> KeyOf(const Node& expression) const {
    const std::vector<std::string> name = ColumnName(expression);
    std::vector<size_t> alike;
    for (size_t i = 0; i < keys_.size(); ++i) {
      const std::vector<std::string> key = ColumnName(keys_[i]);
      if (name.empty() ? SameTree(keys_[i], expression) : key == name) return i;
      if (!name.empty() && !key.empty() && key.back() == name.back()) alike.push_back(i);
    }
    // Within a key such as `t.g % 2`, DuckDB would see the column where this sees the alias.
    const auto is_qualified = [&](const Node& node) {
      return ColumnName(node).size() > 1 && ColumnName(node).back() == name.back();
    };
    const bool hidden =
        !name.empty() && aliases_.contains(name.back()) &&
        std::ranges::any_of(keys_, [&](auto& key) { return !FindOwn(key, is_qualified).empty(); });
    if (alike.empty() && !hidden) return std::nullopt;
    if (alike.size() != 1 || aliases_.contains(name.back()) ||
        std::min(name.size(), ColumnName(keys_[alike[0]]).size()) > 1) {
      throw Unprovable(fmt::format("the name '{}', which has two meanings", name.back()));
    }
    return alike[0];
  }

  size_t CallOf(const Node& call) {
    const std::string function = FunctionName(call);
    const Node& arguments = Child(call, "children");
    if (Child(call, "distinct") == true) throw Unprovable(function + "(DISTINCT)");
    if (arguments.size() > 1 || Child(call, "export_state") == true)
      throw Unprovable(function + "()");
    const auto operand = [&](const Node& node) { return Operand(Intern(operands_, node)); };
    const size_t index = Intern(calls_, call);
    if (index == split_.calls.size()) {
      split_.calls.push_back(
          {.function = function,
           .argument = arguments.empty() ? "" : operand(arguments[0]),
           .filter = Child(call, "filter").empty() ? "" : operand(call["filter"])});
    }
    return index;
  }

  // Replaces keys and calls by columns of the groups. Returns the one that the whole of it is.
  std::optional<size_t> Rewrite(Node& expression) {
    std::optional<size_t> whole;
    Walk(expression, [&](Node& node) {
      const std::string_view kind = Text(node, "class");
      if (kind.empty()) return true;
      const std::optional<size_t> column =
          IsAggregate(FunctionName(node)) ? keys_.size() + CallOf(node) : KeyOf(node);
      if (!column) {
        if (kind == "SUBQUERY") throw Unprovable("a subquery among groups");
        if (kind == "LAMBDA") throw Unprovable("a lambda among groups");
        return true;
      }
      if (&node == &expression) whole = column;
      node = Raw(SplitGroups::ValueName(*column), std::string(Text(node, "alias")));
      return false;
    });
    return whole;
  }

  // Here a number is an item's place, and an alias goes before a column.
  void RewriteModifiers(Node& modifiers) {
    Walk(modifiers, [&](Node& node) {
      const std::vector<std::string> name = ColumnName(node);
      const std::string_view kind = Text(node, "class");
      if (kind.empty()) return true;
      if (kind != "CONSTANT" && !(name.size() == 1 && aliases_.contains(name[0]))) Rewrite(node);
      return false;
    });
  }

  const FlatQuery& query_;
  Node select_;
  bool only_distinct_ = false;
  std::map<std::string, Node> aliases_;
  std::optional<TableLayout> columns_;
  std::vector<Node> keys_;
  std::vector<Node> calls_;
  std::vector<Node> operands_;
  SplitGroups split_;
};

}  // namespace

std::string SplitGroups::ValueName(size_t index) { return fmt::format("tarn_v{}", index); }

SplitGroups SplitAtGroups(const FlatQuery& query, const Node& select) {
  return Splitter(query, select).Split();
}

}  // namespace tarn::planner
