#include "sync/health_log.h"

#include <optional>
#include <utility>
#include <vector>

#include "base/calendar.h"

namespace tarn {

void HealthLog::AddSuccess(CatalogWriter::Outcome outcome) {
  outcomes_[outcome.name] = std::move(outcome);
}

void HealthLog::AddFailure(const std::string& name, const Error& error) {
  if (error.kind() == ErrorKind::kBusy || !lake_.Exists()) return;
  const std::optional<TableVersion> version = lake_.catalog().Current(name);
  if (!version || version->dropped() || version->is_view() != (subject_ == Of::kViews)) return;
  TableHealth health = lake_.catalog().Health(name);
  health.failed_at = Now();
  health.error = error.what();
  outcomes_[version->name] = {
      .name = version->name, .snapshot = version->snapshot, .health = std::move(health)};
}

void HealthLog::Write() {
  std::vector<CatalogWriter::Outcome> outcomes;
  for (auto& [name, outcome] : std::exchange(outcomes_, {})) outcomes.push_back(std::move(outcome));
  if (!outcomes.empty()) lake_.catalog().RecordOutcomes(outcomes);
}

}  // namespace tarn
