#include <algorithm>
#include <map>

#include "base/text.h"
#include "view/planner/methods.h"

namespace tarn::planner {
namespace {

// The columns of a relation that hold a partition key of the input, such that the rows with one
// value come from the input's rows with that value alone.
struct Carried {
  std::string alias;
  std::map<std::string, size_t> keys;  // By name in lower case: the input's column.

  std::optional<size_t> KeyOf(const Node& expression) const {
    const std::vector<std::string> name = ColumnName(expression);
    const bool ours = name.size() == 1 || (name.size() == 2 && name[0] == alias);
    return ours && keys.contains(name.back()) ? std::optional(keys.at(name.back())) : std::nullopt;
  }
};

class KeyTracer {
 public:
  KeyTracer(const TableLayout& layout, size_t input) : layout_(layout), input_(input) {}

  Carried Query(const Node& select) const {
    const std::string modifier = ModifierOf(select);
    if (Text(select, "type") != "SELECT_NODE" || Child(select, "group_sets").size() > 1 ||
        (!modifier.empty() && modifier != "DISTINCT")) {
      return {};
    }
    const auto is_subquery = [](const Node& node) { return node.contains("node"); };
    for (const Node* subquery : FindOwn(select, is_subquery)) RequireRepeatable(*subquery);
    Carried from = From(select["from_table"]);
    for (const Node* window : WindowsOf(select)) {
      std::vector<std::optional<size_t>> shared;
      for (const Node& part : Child(*window, "partitions")) shared.push_back(from.KeyOf(part));
      std::erase_if(from.keys,
                    [&](auto& key) { return std::ranges::count(shared, key.second) == 0; });
    }
    // A grouped query can output a bare column only if it groups by it.
    return Outputs(select, from);
  }

 private:
  static Carried Outputs(const Node& select, const Carried& from) {
    Carried outputs;
    std::map<std::string, int> uses;
    for (const Node& item : select["select_list"]) {
      if (FunctionName(item) == "unnest" && Text(item, "alias").empty()) return {};
      if (Text(item, "class") == "STAR") {
        if (!IsPlainStar(item, select["from_table"], from.alias)) return {};
        for (const auto& [name, key] : from.keys) {
          outputs.keys[name] = key;
          ++uses[name];
        }
        // Any other column may be among them, and hide one that is renamed to it.
        uses[""] = 1;
        continue;
      }
      const std::vector<std::string> column = ColumnName(item);
      std::string name = Lowercase(Text(item, "alias"));
      if (name.empty() && !column.empty()) name = column.back();
      if (name.empty()) continue;
      ++uses[name];
      const auto key = from.KeyOf(item);
      if (key && !uses.contains("")) outputs.keys[name] = *key;
    }
    std::erase_if(outputs.keys, [&](const auto& key) { return uses[key.first] > 1; });
    return outputs;
  }

  static bool IsPlainStar(const Node& star, const Node& from, const std::string& alias) {
    const std::string relation = Lowercase(Text(star, "relation_name"));
    return (relation.empty() ? Text(from, "type") != "JOIN" : relation == alias) &&
           Child(star, "columns") == false && Child(star, "replace_list").empty() &&
           Child(star, "rename_list").empty();
  }

  Carried From(const Node& from) const {
    if (!Child(from, "column_name_alias").empty()) return {};
    Carried carried;
    if (InputOf(from) == input_) {
      for (const size_t key : layout_.partition_keys) {
        carried.keys[Lowercase(layout_.columns[key].name)] = key;
      }
    } else if (Text(from, "type") == "SUBQUERY") {
      carried = Query(from["subquery"]["node"]);
    } else if (Text(from, "type") == "JOIN" && Text(from, "alias").empty()) {
      const bool is_left = std::ranges::count(InputsIn(from["left"]), input_) > 0;
      const char* side = is_left ? "left" : "right";
      RequireRepeatable(from[is_left ? "right" : "left"]);
      RequireRepeatable(Child(from, "condition"));
      return KeepsSide(from, side) ? From(from[side]) : Carried();
    }
    carried.alias = Lowercase(Text(from, "alias"));
    return carried;
  }

  const TableLayout& layout_;
  size_t input_;
};

}  // namespace

Candidate PlanPartitions(const FlatQuery& query, size_t input, const TableLayout& columns) {
  const TableLayout& source = query.layouts[input];
  Candidate candidate = {
      .plan = query.plan,
      .obstacles = std::vector<std::string>(query.layouts.size(), "a join or subquery")};
  ViewPlan& plan = candidate.plan;
  for (const auto& [name, key] : KeyTracer(source, input).Query(query.tree).keys) {
    const std::optional<size_t> column = columns.Find(name);
    if (!column || columns.columns[*column].type != source.columns[key].type) continue;
    plan.source_keys.push_back(key);
    plan.view_keys.push_back(*column);
  }
  if (plan.source_keys.empty()) throw Unprovable("");
  plan.method = Method::kPartition;
  plan.keyed_input = input;
  plan.inputs[input].role = PlanInput::Role::kFollowed;
  plan.core = query.Print(query.tree);
  return candidate;
}

}  // namespace tarn::planner
