#include "view/views.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/calendar.h"
#include "base/interrupt.h"
#include "base/pace.h"
#include "base/text.h"
#include "lake/held_table.h"
#include "sync/health_log.h"
#include "sync/table_options.h"
#include "view/bound_query.h"
#include "view/definition_check.h"
#include "view/refresh.h"

namespace tarn {
namespace {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::unique_ptr<HeldTable> Hold(Lake& lake, const std::string& name,
                                std::chrono::seconds patience) {
  for (const Clock::time_point deadline = Clock::now() + patience;;) {
    try {
      return std::make_unique<HeldTable>(lake, name);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kBusy || Clock::now() >= deadline) throw;
    }
    SleepUnlessInterrupted(std::chrono::milliseconds(20));
    ThrowIfInterrupted();
  }
}

}  // namespace

void Views::Prepare() {
  if (session_ || starting_.valid() || lake_.resources().threads == 1) return;
  starting_ = std::async(std::launch::async, [resources = lake_.resources()] {
    std::unique_ptr<SqlSession> session = NewViewSession(resources);
    // The first use of each operator brings its code into memory.
    session->Execute(
        "CREATE TEMP TABLE warm AS SELECT range::VARCHAR AS k, sum(range), count(*) FROM range(9) "
        "GROUP BY k; FROM warm a RIGHT JOIN warm b USING (k); DROP TABLE warm");
    return session;
  });
}

SqlSession& Views::session() {
  if (!session_) session_ = starting_.valid() ? starting_.get() : NewViewSession(lake_.resources());
  return *session_;
}

ViewReport Views::Define(const std::string& name, ViewDefinition definition,
                         const std::string& folder) try {
  const Clock::time_point start = Clock::now();
  const ViewRecord record = CheckDefinition(session(), lake_, name, std::move(definition), folder);
  HeldTable view(lake_, name);
  if (view.exists() && !view.version()->is_view()) {
    throw Error(ErrorKind::kLake, fmt::format("'{}' is a table", view.name()))
        .WithHint("give the view another name, or drop the table");
  }
  const bool existed = view.exists();
  const bool same = existed && ViewRecord::Of(*view.version()).definition == record.definition;
  ViewReport report = {.name = view.name()};
  if (record.definition.materialized) {
    RefreshView(
        lake_, [&]() -> SqlSession& { return session(); }, view,
        same ? ViewRecord::Of(*view.version()) : record, {.operation = same ? "refresh" : "define"},
        report);
  } else if (!same) {
    HeldTable::Commit({{.table = &view,
                        .next = {.version = {.operation = "define", .view = record.ToJson()},
                                 .layout = TableLayout(),
                                 .health = TableHealth{.synced_at = Now()}}}});
  }
  if (!same) report.outcome = existed ? ViewOutcome::kRedefined : ViewOutcome::kCreated;
  report.version = view.version();
  report.seconds = SecondsSince(start);
  return report;
} catch (const Error&) {
  session_.reset();
  throw;
}

ViewReport Views::RefreshOne(const TableVersion& view, const RefreshOptions& options) {
  const Clock::time_point start = Clock::now();
  ViewReport report = {.name = view.name};
  try {
    const std::unique_ptr<HeldTable> held = Hold(lake_, view.name, options.patience);
    report.version = held->version();
    // Another run may have dropped or replaced it.
    if (!held->exists() || !held->version()->is_view() || held->version()->is_plain_view())
      return report;
    RefreshView(
        lake_, [&]() -> SqlSession& { return session(); }, *held, ViewRecord::Of(*held->version()),
        {.full = options.full, .drifting = options.drifting}, report);
    report.version = held->version();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    // A failure may leave a transaction open, or temporary tables behind.
    if (error.kind() != ErrorKind::kBusy) session_.reset();
    report.outcome = ViewOutcome::kFailed;
    report.error = error;
    report.error->AddContext(fmt::format("refreshing view '{}'", view.name));
    try {
      HealthLog health(lake_, HealthLog::Of::kViews);
      health.AddFailure(view.name, error);
      health.Write();
    } catch (const Error&) {
      // The first failure is the one to tell, and `status` shows the view as behind.
    }
  }
  lake_.progress().End();
  report.seconds = SecondsSince(start);
  return report;
}

void Views::Refresh(std::span<const TableVersion> views, const RefreshOptions& options,
                    const ViewReporter& report) {
  for (const TableVersion& view : views) {
    ThrowIfInterrupted();
    if (!view.is_plain_view()) report(RefreshOne(view, options));
  }
}

void Views::KeepUp(std::span<const TableVersion> views, bool last, const ViewReporter& report) {
  constexpr std::chrono::seconds kDriftPeriod{10};
  for (const TableVersion& view : views) {
    Pace& pace = paces_[view.name];
    if (view.is_plain_view() || (!last && Clock::now() < pace.due)) continue;
    const CatalogWriter& catalog = lake_.catalog();
    const bool drifting = !last && Clock::now() >= pace.drift_due;
    if (!drifting && pace.error.empty() &&
        LagOf(catalog, catalog.Pin().snapshot, view).behind.empty())
      continue;
    const ViewReport done = RefreshOne(view, {.drifting = drifting});
    pace.drift_due = Clock::now() + kDriftPeriod;
    if (done.error && done.error->kind() == ErrorKind::kBusy) continue;
    pace.due = DueAfter(done.seconds - kFreeSeconds);
    if (done.error) pace.due += kRestAfterFailure;
    const std::string error = done.error ? done.error->what() : "";
    if (std::exchange(pace.error, error) != error || done.outcome == ViewOutcome::kRefreshed)
      report(done);
  }
}

std::vector<TableVersion> Views::Reading(std::optional<std::span<const std::string>> names) {
  if (!lake_.Exists()) return {};
  const CatalogWriter& catalog = lake_.catalog();
  std::vector<TableVersion> all = DependentViews(catalog, catalog.Pin().snapshot, std::nullopt);
  if (!names) return all;
  std::set<std::string> reached;
  for (const std::string& name : *names)
    reached.insert({Lowercase(name), Lowercase(RejectsName(name))});
  std::vector<TableVersion> reading;
  for (TableVersion& view : all) {
    const auto is_reached = [&](const std::string& input) {
      return reached.contains(Lowercase(input));
    };
    if (std::ranges::none_of(ViewRecord::Of(view).inputs, is_reached)) continue;
    reached.insert(Lowercase(view.name));
    reading.push_back(std::move(view));
  }
  return reading;
}

}  // namespace tarn
