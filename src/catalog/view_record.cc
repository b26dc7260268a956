#include "catalog/view_record.h"

#include <algorithm>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "base/calendar.h"
#include "base/text.h"

namespace tarn {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeenInput, name, snapshot, end_id, digest)

ViewRecord ViewRecord::Of(const TableVersion& view) try {
  const json value = json::parse(view.view);
  ViewRecord record = {
      .definition = {.sql = value.at("sql"), .materialized = !view.is_plain_view()},
      .inputs = value.at("inputs"),
      .method = value.at("method"),
      .reason = value.at("reason"),
      .drift = value.at("drift"),
      .plan = value.at("plan"),
      .seen = value.at("seen"),
      .clock = value.at("clock"),
      .state = value.at("state")};
  if (value.contains("partition_by")) {
    value.at("partition_by").get_to(record.definition.partition_by.emplace());
  }
  return record;
} catch (const json::exception& error) {
  throw Error(ErrorKind::kLake,
              "the catalog's record of view '" + view.name + "' is damaged: " + error.what());
}

std::string ViewRecord::ToJson() const {
  json value = {{"sql", definition.sql}, {"inputs", inputs}, {"method", method},
                {"reason", reason},      {"drift", drift},   {"plan", plan},
                {"seen", seen},          {"clock", clock},   {"state", state}};
  if (definition.partition_by) value["partition_by"] = *definition.partition_by;
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string ViewRecord::MethodText() const {
  if (method == "full") return "in full, because of " + reason;
  return "by " + method + (reason.empty() ? "" : ", but in full because of " + reason);
}

std::vector<TableVersion> DependentViews(const Catalog& catalog, int64_t snapshot,
                                         std::optional<std::string_view> name) {
  std::map<std::string, TableVersion> views;
  for (TableVersion& view : catalog.Views(snapshot)) views[Lowercase(view.name)] = std::move(view);
  std::vector<TableVersion> ordered;
  std::map<std::string, bool> depends;
  const std::function<bool(const std::string&)> visit = [&](const std::string& key) {
    if (name && EqualsIgnoringCase(key, *name)) return true;
    if (!views.contains(key)) return false;
    const auto [known, is_new] = depends.try_emplace(key, !name);
    if (!is_new) return known->second;
    for (const std::string& input : ViewRecord::Of(views[key]).inputs) {
      if (visit(Lowercase(input))) known->second = true;
    }
    if (known->second) ordered.push_back(views[key]);
    return known->second;
  };
  for (const auto& [key, view] : views) visit(key);
  return ordered;
}

ViewLag LagOf(const Catalog& catalog, int64_t snapshot, const TableVersion& view) {
  const ViewRecord record = ViewRecord::Of(view);
  ViewLag lag = {.since = Now()};
  const auto add = [&](const std::string& name, int64_t since) {
    lag.behind.push_back(name);
    lag.since = std::min(lag.since, since);
  };
  for (const SeenInput& seen : record.seen) {
    const std::optional<TableVersion> input = catalog.FindTable(seen.name, snapshot);
    if (!input || input->snapshot != seen.snapshot) {
      const std::vector<TableVersion> history = catalog.History(seen.name);
      const auto next =
          std::ranges::upper_bound(history, seen.snapshot, {}, &TableVersion::snapshot);
      add(seen.name, next == history.end() ? view.time : next->time);
    } else if (input->is_view()) {
      const ViewLag upstream = LagOf(catalog, snapshot, *input);
      if (!upstream.behind.empty()) add(seen.name, upstream.since);
    }
  }
  const int64_t midnight = (FloorDivide(record.clock, kMicrosPerDay) + 1) * kMicrosPerDay;
  if (record.drift == Drift::kDaily && midnight <= Now()) add("current_date", midnight);
  return lag;
}

}  // namespace tarn
