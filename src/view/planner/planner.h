#pragma once

#include <string>

#include "catalog/view_record.h"
#include "sql/lake_views.h"
#include "view/column_types.h"
#include "view/plan.h"

namespace tarn {

struct PlannedView {
  ViewPlan plan;       // Without its key.
  std::string reason;  // See ViewRecord.
  Drift drift = Drift::kNone;
};

// The cheapest refresh of `sql` that can be proved right. `names` is set to the lake's snapshot,
// and `answer` is what DuckDB says the query gives.
PlannedView PlanView(SqlSession& session, const Catalog& catalog, const LakeViews& names,
                     const std::string& sql, const AnswerColumns& answer);

}  // namespace tarn
