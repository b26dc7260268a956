#include <algorithm>

#include "view/planner/methods.h"

namespace tarn::planner {
namespace {

using Role = PlanInput::Role;

// Follows a tree down to the inputs in which it is linear, and fixes the others.
class Follower {
 public:
  explicit Follower(Candidate& candidate) : candidate_(candidate) {}

  void Query(const Node& query) {
    const std::string_view type = Text(query, "type");
    if (type == "SET_OPERATION_NODE") return SetOperation(query);
    if (type != "SELECT_NODE") throw Unprovable(std::string(type));
    if (const std::string clause = ObstacleOf(query); !clause.empty()) return Fix(query, clause);
    for (const Node& clause : query) {
      if (&clause != &query["from_table"]) Fix(clause, "a subquery");
    }
    From(query["from_table"]);
  }

 private:
  void From(const Node& from) {
    const std::string type(Text(from, "type"));
    if (const std::optional<size_t> input = InputOf(from)) {
      candidate_.plan.inputs[*input].role = Role::kFollowed;
    } else if (type == "SUBQUERY") {
      Query(from["subquery"]["node"]);
    } else if (type != "JOIN") {
      Fix(from, "a subquery");
    } else {
      const std::string clause = std::string(Text(from, "join_type")) + " JOIN";
      if (!KeepsSide(from, "left") && !KeepsSide(from, "right")) return Fix(from, clause);
      Fix(Child(from, "condition"), "a subquery");
      for (const char* side : {"left", "right"}) {
        KeepsSide(from, side) ? From(from[side]) : Fix(from[side], clause);
      }
    }
  }

  void SetOperation(const Node& query) {
    const std::string operation(Text(query, "setop_type"));
    if (!operation.starts_with("UNION") || Child(query, "setop_all") != true) {
      return Fix(query, operation.substr(0, operation.find('_')));
    }
    if (!ModifierOf(query).empty()) return Fix(query, ModifierOf(query));
    if (!query.contains("left") || !query.contains("right")) throw Unprovable("UNION ALL");
    Query(query["left"]);
    Query(query["right"]);
    const std::vector<size_t> left = Followed(query["left"]);
    const std::vector<size_t> right = Followed(query["right"]);
    // Such a branch could not be left out of the other's change by emptying its inputs.
    if (left.empty() || right.empty()) return Fix(query, "a branch of UNION ALL");
    for (const size_t a : left) {
      for (const size_t b : right) {
        candidate_.plan.inputs[a].apart.push_back(b);
        candidate_.plan.inputs[b].apart.push_back(a);
      }
    }
  }

  std::vector<size_t> Followed(const Node& tree) const {
    std::vector<size_t> inputs = InputsIn(tree);
    std::erase_if(inputs, [&](size_t i) { return candidate_.plan.inputs[i].role == Role::kFixed; });
    return inputs;
  }

  void Fix(const Node& tree, const std::string& clause) {
    RequireRepeatable(tree);
    for (const size_t input : InputsIn(tree)) {
      candidate_.plan.inputs[input].role = Role::kFixed;
      if (candidate_.obstacles[input].empty()) candidate_.obstacles[input] = clause;
    }
  }

  Candidate& candidate_;
};

}  // namespace

Candidate PlanRows(const FlatQuery& query, const Node& core) {
  if (const std::string clause =
          Text(core, "type") == "SELECT_NODE" ? ObstacleOf(core) : ModifierOf(core);
      !clause.empty()) {
    throw Unprovable(clause);
  }
  Candidate candidate = {.plan = query.plan,
                         .obstacles = std::vector<std::string>(query.plan.inputs.size())};
  for (PlanInput& input : candidate.plan.inputs) input.role = Role::kFinish;
  Follower(candidate).Query(core);
  candidate.plan.method = Method::kDelta;
  candidate.plan.core = query.Print(core);
  return candidate;
}

}  // namespace tarn::planner
