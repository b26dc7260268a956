#pragma once

#include <string>
#include <vector>

#include "connectors/target.h"
#include "load/load.h"

namespace tarn {

// Pairs the query's columns with those of the table, or defines the table if it is to be made.
// Throws kData for columns that do not suit it. Adds what a user should know to `notes`.
LoadPlan PlanLoad(const LoadRequest& request, const TableName& name,
                  const std::vector<QueryColumn>& columns, LoadTarget& target,
                  std::vector<std::string>& notes);

}  // namespace tarn
