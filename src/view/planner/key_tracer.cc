#include "view/planner/key_tracer.h"

#include <algorithm>

#include "base/text.h"

namespace tarn::planner {
namespace {

// The keys of a table in a FROM clause.
struct Carried {
  std::string alias;
  KeyColumns keys;

  std::optional<size_t> KeyOf(const Node& expression) const {
    const std::vector<std::string> name = ColumnName(expression);
    const bool ours = name.size() == 1 || (name.size() == 2 && name[0] == alias);
    return ours && keys.contains(name.back()) ? std::optional(keys.at(name.back())) : std::nullopt;
  }
};

KeyColumns Outputs(const Node& select, const Carried& from) {
  KeyColumns outputs;
  std::map<std::string, int> uses;
  bool after_star = false;  // Any of its columns may hide a later one.
  for (const Node& item : select["select_list"]) {
    if (Expands(item)) {
      if (!IsPlainStar(item, select["from_table"], from.alias)) return {};
      for (const auto& [name, key] : from.keys) {
        outputs[name] = key;
        ++uses[name];
      }
      after_star = true;
      continue;
    }
    const std::vector<std::string> column = ColumnName(item);
    std::string name = Lowercase(Text(item, "alias"));
    if (name.empty() && !column.empty()) name = column.back();
    ++uses[name];
    if (const auto key = from.KeyOf(item); key && !after_star) outputs[name] = *key;
  }
  std::erase_if(outputs, [&](const auto& key) { return uses[key.first] > 1; });
  return outputs;
}

bool Holds(const Node& tree, const KeyOrigin& origin) {
  bool found = false;
  Walk(tree, [&](const Node& node) { return !(found = found || origin(node)); });
  return found;
}

Carried TraceFrom(const Node& from, const KeyOrigin& origin) {
  if (!Child(from, "column_name_alias").empty()) return {};
  Carried carried = {.alias = Lowercase(Text(from, "alias"))};
  if (std::optional<KeyColumns> keys = origin(from)) {
    carried.keys = std::move(*keys);
  } else if (Text(from, "type") == "SUBQUERY") {
    carried.keys = TraceKeys(from["subquery"]["node"], origin);
  } else if (Text(from, "type") == "JOIN" && carried.alias.empty()) {
    const bool is_left = Holds(from["left"], origin);
    const char* side = is_left ? "left" : "right";
    RequireRepeatable(from[is_left ? "right" : "left"]);
    RequireRepeatable(Child(from, "condition"));
    if (KeepsSide(from, side)) return TraceFrom(from[side], origin);
  }
  return carried;
}

}  // namespace

KeyColumns TraceKeys(const Node& query, const KeyOrigin& origin) {
  if (!KeepsGroupsApart(query)) return {};
  const auto is_subquery = [](const Node& node) { return node.contains("node"); };
  for (const Node* subquery : FindOwn(query, is_subquery)) RequireRepeatable(*subquery);
  if (std::optional<KeyColumns> keys = origin(query)) return std::move(*keys);
  Carried from = TraceFrom(query["from_table"], origin);
  for (const Node* window : WindowsOf(query)) {
    std::vector<std::optional<size_t>> shared;
    for (const Node& part : Child(*window, "partitions")) shared.push_back(from.KeyOf(part));
    std::erase_if(from.keys,
                  [&](auto& key) { return std::ranges::count(shared, key.second) == 0; });
  }
  // A grouped query can output a bare column only if it groups by it.
  return Outputs(query, from);
}

bool KeepsGroupsApart(const Node& select) {
  const std::string modifier = ModifierOf(select);
  return Text(select, "type") == "SELECT_NODE" && Child(select, "group_sets").size() <= 1 &&
         (modifier.empty() || modifier == "DISTINCT");
}

bool IsPlainStar(const Node& star, const Node& from, const std::string& alias) {
  const std::string relation = Lowercase(Text(star, "relation_name"));
  return Text(star, "class") == "STAR" && Child(star, "columns") == false &&
         (relation.empty() ? Text(from, "type") != "JOIN" : relation == alias) &&
         Child(star, "replace_list").empty() && Child(star, "rename_list").empty();
}

bool Expands(const Node& item) {
  return !FindOwn(item, [](const Node& node) {
            return Text(node, "class") == "STAR" || FunctionName(node) == "unnest";
          }).empty();
}

}  // namespace tarn::planner
