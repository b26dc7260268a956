#include "cli/view_status.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/text.h"

namespace tarn {

ViewStatus::ViewStatus(const Catalog& catalog, int64_t snapshot, const TableVersion& view)
    : record(ViewRecord::Of(view)) {
  ViewLag found = LagOf(catalog, snapshot, view);
  behind = std::move(found.behind);
  lag = std::chrono::microseconds(behind.empty() ? 0 : std::max<int64_t>(Now() - found.since, 1));
}

std::string ViewStatus::ToText() const {
  const std::string inputs = record.inputs.empty() ? "" : " of " + Join(record.inputs, ", ");
  if (!record.definition.materialized) return "a plain view" + inputs;
  return "a view" + inputs + " that refreshes " + record.MethodText();
}

Json ViewStatus::ToJson() const {
  return Json::Object({{"sql", record.definition.sql},
                       {"materialized", record.definition.materialized},
                       {"inputs", record.inputs},
                       {"method", Json::TextOrNull(record.method)},
                       {"full_because", Json::TextOrNull(record.reason)},
                       {"behind", behind},
                       {"lag_seconds", std::chrono::duration<double>(lag).count()}});
}

}  // namespace tarn
