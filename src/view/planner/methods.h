#pragma once

#include <vector>

#include "view/planner/flat_query.h"

// Each of these proves one way to refresh a query, or throws Unprovable.
namespace tarn::planner {

// By delta, for a `core` whose rows each come from one row of each followed input. Adding rows to
// such an input only adds to the answer, and removing them removes just what they added.
Candidate PlanRows(const FlatQuery& query, const Node& core);

// By delta, keeping running totals for the SELECT at `index` among GroupedSelects.
Candidate PlanGroups(const FlatQuery& query, size_t index);
std::vector<Node*> GroupedSelects(Node& tree);

// By partition of `input`, for a view with `columns`.
Candidate PlanPartitions(const FlatQuery& query, size_t input, const TableLayout& columns);

// By group: the innermost SELECT that groups or has windows runs again for the keys that changed.
Candidate PlanTouchedGroups(const FlatQuery& query, const TableLayout& columns);

}  // namespace tarn::planner
