#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "view/planner/group_splitter.h"
#include "view/planner/methods.h"

namespace tarn::planner {
namespace {

using Kind = Total::Kind;

// Chooses the running totals from which each aggregate's value follows.
class Totals {
 public:
  Totals(const AnswerColumns& core, size_t keys, Grouping& grouping)
      : core_(core), grouping_(grouping) {
    grouping_.keys = keys;
    for (size_t i = 0; i < keys; ++i) {
      if (!IsStoredAsIs(core.types[i])) throw Unprovable("groups of " + core.types[i]);
      grouping_.types.push_back(core.types[i]);
    }
    Add({}, "BIGINT");
  }

  // SQL over the state. `column` is set if that is just one of its columns.
  std::string ValueOf(const SplitGroups::Call& call, std::optional<size_t>& column) {
    const std::string& function = call.function;
    const std::string type = TypeOf(call.argument);
    const DataType stored = IsStoredAsIs(type) ? *StoredType(type) : DataType{.id = TypeId::kList};
    const auto total = [&](Kind kind, const std::string& total_type, size_t count = 0) {
      return Add({kind, call.argument, call.filter, count}, total_type);
    };
    const bool is_exact = stored.IsInteger() || stored.id == TypeId::kBoolean ||
                          (stored.id == TypeId::kDecimal && type != "UHUGEINT");
    const bool sums = function == "sum" || (function == "count_if" && type == "BOOLEAN");
    const bool averages = (function == "avg" || function == "mean") && type != "BOOLEAN";
    if (function == "count" || function == "count_star") {
      column = total(Kind::kCount, "BIGINT");
    } else if ((function == "min" || function == "bool_and") && !stored.IsNested()) {
      column = total(Kind::kMin, type);
    } else if ((function == "max" || function == "bool_or") && !stored.IsNested()) {
      column = total(Kind::kMax, type);
    } else if ((sums || averages) && stored.IsFloat()) {
      column = total(Kind::kFloatSum, "DOUBLE");
    } else if ((sums || averages) && is_exact) {
      column = total(Kind::kExactSum, fmt::format("DECIMAL(38,{})", stored.scale),
                     total(Kind::kCount, "BIGINT") - grouping_.keys);
    } else {
      throw Unprovable(function + "()");
    }
    std::string value = Grouping::Column(*column);
    // The state keeps it as it is stored, since this cast is slow and few groups need it.
    if (sums && is_exact && !type.starts_with("DECIMAL")) return value + "::HUGEINT";
    if (!averages) return value;
    column.reset();
    // As DuckDB does, it divides the digits, so that the mean of three 0.1 is 0.1.
    return fmt::format(
        "CAST({} AS DOUBLE) / ({} * 1e{})",
        stored.scale == 0 ? value : fmt::format("replace({}::VARCHAR, '.', '')", value),
        Grouping::Column(total(Kind::kCount, "BIGINT")), stored.scale);
  }

 private:
  std::string TypeOf(const std::string& column) const {
    const auto found = std::ranges::find(core_.names, column);
    return found == core_.names.end() ? "" : core_.types[found - core_.names.begin()];
  }

  // Returns its column in the state.
  size_t Add(const Total& total, const std::string& type) {
    const size_t index = std::ranges::find(grouping_.totals, total) - grouping_.totals.begin();
    if (index == grouping_.totals.size()) {
      grouping_.totals.push_back(total);
      grouping_.types.push_back(type);
    }
    return grouping_.keys + index;
  }

  const AnswerColumns& core_;
  Grouping& grouping_;
};

// Whether each row of `query` comes from one row of the groups, and from nothing else.
bool IsByRow(const Node& query) {
  if (Text(query, "type") != "SELECT_NODE" || !ObstacleOf(query).empty() ||
      !FindOwn(query, [](const Node& node) { return node.contains("node"); }).empty()) {
    return false;
  }
  const Node& from = query["from_table"];
  return Text(from, "table_name") == SplitGroups::kGroups ||
         (Text(from, "type") == "SUBQUERY" && IsByRow(from["subquery"]["node"]));
}

}  // namespace

std::vector<Node*> GroupedSelects(Node& tree) {
  std::vector<Node*> selects;
  Walk(tree, [&](Node& node) {
    if (Text(node, "type") == "SELECT_NODE" &&
        (IsGrouped(node) || ObstacleOf(node) == "DISTINCT")) {
      selects.push_back(&node);
    }
    return true;
  });
  return selects;
}

Candidate PlanGroups(const FlatQuery& query, size_t index) {
  Node finish = query.tree;
  Node& select = *GroupedSelects(finish).at(index);
  SplitGroups split = SplitAtGroups(query, select);
  Candidate candidate = PlanRows(query, split.core);
  Grouping& grouping = candidate.plan.grouping;

  const AnswerColumns core = query.Columns(candidate.plan.core);
  Totals totals(core, split.keys, grouping);
  std::vector<std::string> values;
  std::vector<std::optional<size_t>> columns(split.keys + split.calls.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (i < split.keys) columns[i] = i;
    const std::string value = i < split.keys
                                  ? Grouping::Column(i)
                                  : totals.ValueOf(split.calls[i - split.keys], columns[i]);
    values.push_back(value + " AS " + SplitGroups::ValueName(i));
  }
  if (values.empty()) values.emplace_back("1");

  const bool is_top = &select == &finish;
  if (!is_top) {
    // The queries around it know its columns by name. This also refuses one that reads theirs.
    const std::vector<std::string> names = query.Columns(query.Print(select)).names;
    if (names.size() != split.items.size()) throw Unprovable("unnest() among groups");
    for (size_t i = 0; i < names.size(); ++i) split.rest["select_list"][i]["alias"] = names[i];
  }
  const auto is_unnest = [](const Node& node) { return FunctionName(node) == "unnest"; };
  const bool keeps_items = is_top && FindOwn(split.rest, is_unnest).empty();
  const bool keeps_groups = Child(split.rest, "where_clause").empty();
  select = std::move(split.rest);
  grouping.by_row = IsByRow(finish);
  grouping.outputs.assign(grouping.types.size(), -1);
  for (size_t i = 0; keeps_items && grouping.by_row && i < split.items.size(); ++i) {
    const std::optional<size_t> column = split.items[i] ? columns[*split.items[i]] : std::nullopt;
    if (column) grouping.outputs[*column] = static_cast<int>(i);
  }
  grouping.in_view = keeps_groups && std::ranges::count(grouping.outputs, -1) == 0;
  grouping.finish = fmt::format("WITH {} AS (SELECT {} FROM {}) FROM ({})", SplitGroups::kGroups,
                                Join(values, ", "), Grouping::kState, query.Print(finish));
  return candidate;
}

}  // namespace tarn::planner
