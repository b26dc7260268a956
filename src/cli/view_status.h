#pragma once

#include <chrono>
#include <string>

#include "catalog/view_record.h"
#include "cli/json.h"

namespace tarn {

// What `status` shows of a view, beyond what it does of a table.
struct ViewStatus {
  ViewStatus(const Catalog& catalog, int64_t snapshot, const TableVersion& view);

  // "a view of videos that refreshes by delta"
  std::string ToText() const;
  Json ToJson() const;

  ViewRecord record;
  std::vector<std::string> behind;  // See ViewLag.
  std::chrono::microseconds lag;
};

}  // namespace tarn
