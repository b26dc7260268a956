#include "cli/engine/sync_views.h"

#include <algorithm>
#include <utility>

#include "cli/engine/sync_requests.h"

namespace tarn {

SyncViews::SyncViews(const Invocation& invocation, Job& job)
    : invocation_(invocation), job_(job), views_(job.lake()), is_bare_(IsBareSync(invocation)) {
  const auto catalog = Catalog::OpenIfPresent(invocation.lake);
  if (!catalog || invocation.options.Flag("dry_run")) return;
  const std::vector<TableVersion> views = catalog->Views(catalog->Pin().snapshot);
  if (!std::ranges::all_of(views, &TableVersion::is_plain_view)) views_.Prepare();
}

bool SyncViews::RunsWithoutTables() {
  return is_bare_ && !invocation_.options.Flag("dry_run") &&
         !(invocation_.config.views.empty() && views_.Reading(std::nullopt).empty());
}

void SyncViews::Hear(const SyncReport& report) {
  has_new_columns_ = has_new_columns_ || report.outcome == SyncOutcome::kCreated ||
                     report.outcome == SyncOutcome::kRebuilt;
  if (std::ranges::count(tables_, report.table) == 0) tables_.push_back(report.table);
}

void SyncViews::Refresh(const ViewReporter& report) {
  if (invocation_.options.Flag("dry_run")) return;
  if (!is_bare_) return RefreshReaders(views_, tables_, report);
  RunViews(views_, job_.lake(), invocation_.config, std::nullopt, kAfterChange, report);
}

void SyncViews::KeepUp(bool last, const ViewReporter& report) {
  if (is_bare_ && std::exchange(has_new_columns_, false)) {
    ApplyViewBlocks(views_, job_.lake(), invocation_.config, std::nullopt, report);
  }
  views_.KeepUp(is_bare_ ? views_.Reading(std::nullopt) : views_.Reading(tables_), last, report);
}

}  // namespace tarn
