#include "base/text.h"
#include "view/planner/key_tracer.h"
#include "view/planner/methods.h"

namespace tarn::planner {

Candidate PlanPartitions(const FlatQuery& query, size_t input, const TableLayout& columns) {
  const TableLayout& source = query.layouts[input];
  KeyColumns keys;
  for (const size_t key : source.partition_keys) keys[Lowercase(source.columns[key].name)] = key;
  const KeyOrigin origin = [&](const Node& node) {
    return InputOf(node) == input ? std::optional(keys) : std::nullopt;
  };
  Candidate candidate = {
      .plan = query.plan,
      .obstacles = std::vector<std::string>(query.layouts.size(), "a join or subquery")};
  ViewPlan& plan = candidate.plan;
  for (const auto& [name, key] : TraceKeys(query.tree, origin)) {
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
