#pragma once

#include "catalog/view_record.h"
#include "view/column_types.h"
#include "view/plan_rows.h"

namespace tarn {

// How a materialized view is stored. Throws if that cannot be as `definition` asks.
TableLayout ViewLayout(const ViewDefinition& definition, const AnswerColumns& answer,
                       const InputTables& inputs);

}  // namespace tarn
