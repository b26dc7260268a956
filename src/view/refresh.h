#pragma once

#include <functional>
#include <string>

#include "lake/held_table.h"
#include "view/views.h"

namespace tarn {

struct RefreshRequest {
  std::string operation = "refresh";  // For the log.
  bool full = false;                  // Trust nothing that the view holds.
  bool drifting = true;               // See RefreshOptions.
};

// Makes a materialized view equal to the query of `record` at the latest snapshot, and fills in the
// outcome and method of `report`. `record` is the view's own, or a new one from CheckDefinition.
// It asks for the session only if there is something to compute.
void RefreshView(Lake& lake, const std::function<SqlSession&()>& session, HeldTable& view,
                 ViewRecord record, const RefreshRequest& request, ViewReport& report);

}  // namespace tarn
