#include "view/refresh.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/calendar.h"
#include "base/hash.h"
#include "sync/rows/file_changes.h"
#include "view/bound_query.h"
#include "view/planner/planner.h"
#include "view/updates.h"
#include "view/view_layout.h"

namespace tarn {
namespace {

// Raise it when a stored plan would no longer be carried out as it was meant.
constexpr int kPlanVersion = 1;

std::string DigestOf(std::span<const DataFile> files) {
  std::set<std::string> paths;
  for (const DataFile& file : files) paths.insert(file.path);
  Hasher hasher;
  for (const std::string& path : paths) hasher.Add(path);
  return hasher.Result().ToHex();
}

class Refresh {
 public:
  Refresh(Lake& lake, const std::function<SqlSession&()>& session, HeldTable& view,
          ViewRecord record)
      : lake_(lake),
        catalog_(lake.catalog()),
        session_(session),
        view_(view),
        before_(std::move(record)),
        next_(before_),
        pin_(catalog_.Pin()) {
    next_.clock = Now();
    next_.seen.clear();
    key_ = fmt::format("{} {}", kPlanVersion, before_.definition.sql);
    for (const std::string& name : before_.inputs) Read(name);
    key_ = WideHash(key_).ToHex();
  }

  bool IsDue(const RefreshRequest& request) const {
    return request.full || before_.plan.empty() || InputsMoved() ||
           catalog_.Health(view_.name()).failed_at ||
           (before_.drift == Drift::kAlways ? request.drifting
                                            : before_.drift == Drift::kDaily && DayChanged());
  }

  void Run(const RefreshRequest& request, ViewReport& report) {
    lake_.progress().Begin(view_.name() + ": refreshing", 0);
    plan_ = ViewPlan::FromJson(before_.plan);
    try {
      if (request.full) throw NeedsFullRefresh("it was asked for");
      Follow(report);
    } catch (const NeedsFullRefresh& need) {
      Rebuild();
      report.method = NameOf(Method::kFull);
      if (plan_.method != Method::kFull) report.why_full = need.why;
    }
    pin_.reset();
    inputs_.clear();
    Commit(request, report);
  }

 private:
  void Read(const std::string& name) {
    TableVersion version = catalog_.Table(name, pin_->snapshot);
    if (std::ranges::count(next_.seen, version.name, &SeenInput::name) > 0) return;
    key_ +=
        fmt::format(" {} {}", name, version.is_plain_view() ? -version.snapshot : version.table_id);
    if (version.is_plain_view()) {
      next_.seen.push_back({.name = version.name, .snapshot = version.snapshot});
      for (const std::string& input : ViewRecord::Of(version).inputs) Read(input);
    } else {
      next_.seen.push_back(
          inputs_.try_emplace(version.name, catalog_, version).first->second.Seen());
    }
  }

  bool InputsMoved() const {
    return !std::ranges::equal(before_.seen, next_.seen, {}, &SeenInput::snapshot,
                               &SeenInput::snapshot);
  }

  bool DayChanged() const {
    return FloorDivide(before_.clock, kMicrosPerDay) != FloorDivide(next_.clock, kMicrosPerDay);
  }

  PlanRows Rows() const { return {session_(), plan_, inputs_, before_.clock, next_.clock}; }

  void Open(const TableLayout& layout, std::vector<DataFile> state) {
    const bool keeps_files = view_.exists() && layout == view_.layout();
    rows_.emplace(session_(), view_.stage(), layout, plan_.types,
                  keeps_files ? view_.files() : std::vector<DataFile>());
    state_.reset();
    if (plan_.grouping.totals.empty() || plan_.grouping.in_view) return;
    state_.emplace(session_(), view_.stage(), StateLayout(plan_.grouping, layout),
                   plan_.grouping.types, std::move(state));
  }

  // Returns whether the rows of any input have changed.
  bool CompareInputs() {
    bool changed = false;
    for (auto& [name, table] : inputs_) {
      const auto seen = std::ranges::find(before_.seen, name, &SeenInput::name);
      if (seen == before_.seen.end() || !table.Compare(catalog_, *seen)) {
        throw NeedsFullRefresh(fmt::format("the snapshot of {} that it last read is gone", name));
      }
      changed = changed || table.added.rows() + table.removed.rows() > 0;
    }
    return changed;
  }

  void CheckChanges(const PlanRows& rows) const {
    if (plan_.reads_clock && DayChanged()) throw NeedsFullRefresh("the day changed");
    for (size_t i = 0; i < plan_.inputs.size(); ++i) {
      const PlanInput& input = plan_.inputs[i];
      const InputTable& table = rows.Table(i);
      if (input.role == PlanInput::Role::kFixed && rows.Changed(i)) {
        throw NeedsFullRefresh(input.table + " changed");
      }
      // Reading what came and what went would cost more than reading what there is.
      if (input.role == PlanInput::Role::kFollowed &&
          table.removed.rows() > table.version.rows - table.added.rows()) {
        throw NeedsFullRefresh(fmt::format("most of {} changed", input.table));
      }
    }
  }

  // Stages the change alone, if there is one.
  void Follow(ViewReport& report) try {
    if (plan_.key != key_)
      throw NeedsFullRefresh(before_.plan.empty() ? "" : "what it reads has changed form");
    std::vector<DataFile> state = catalog_.WorkingFiles(view_.name());
    if (DigestOf(state) != before_.state) throw NeedsFullRefresh("its state is gone");
    const bool drifted =
        before_.drift == Drift::kAlways || (before_.drift == Drift::kDaily && DayChanged());
    if (!CompareInputs() && !drifted) return;
    if (plan_.method == Method::kFull) throw NeedsFullRefresh("");

    const PlanRows rows = Rows();
    CheckChanges(rows);
    Open(view_.layout(), std::move(state));
    if (plan_.method == Method::kPartition) {
      ReplacePartitions(session_(), plan_, rows, *rows_);
    } else if (plan_.method == Method::kGroup) {
      ReplaceGroups(session_(), plan_, rows, *rows_);
    } else if (!plan_.grouping.totals.empty()) {
      UpdateGroups(session_(), plan_, rows, *rows_, state_ ? &*state_ : nullptr);
    } else {
      ExchangeRows(session_(), *rows_, rows.CoreChange(PlanRows::Side::kAdded),
                   rows.CoreChange(PlanRows::Side::kRemoved));
    }
    rows_->Apply();
    if (state_) state_->Apply();
    report.method = NameOf(plan_.method);
  } catch (const Error& error) {
    // One of its own files may be damaged. If the fault is the query's, that fails again.
    if (error.kind() != ErrorKind::kQuery && error.kind() != ErrorKind::kLake) throw;
    const std::string message = error.what();
    throw NeedsFullRefresh("the cheaper way failed: " + message.substr(0, message.find('\n')));
  }

  void Rebuild() {
    SqlSession& session = session_();
    const std::string& sql = next_.definition.sql;
    const BoundQuery query(session, catalog_, pin_->snapshot, sql);
    // A view keeps its folders, though another of its inputs may have grown to be the largest.
    const bool stays =
        plan_.key == key_ && StoredColumns(query.columns()) == view_.layout().columns;
    const TableLayout layout =
        stays ? view_.layout() : ViewLayout(next_.definition, query.columns(), inputs_);
    PlannedView planned = PlanView(session, catalog_, query.names(), sql, query.columns());
    plan_ = std::move(planned.plan);
    plan_.key = key_;
    next_.plan = plan_.ToJson();
    next_.method = NameOf(plan_.method);
    next_.reason = planned.reason;
    next_.drift = planned.drift;

    Open(layout, {});
    if (plan_.method == Method::kFull) {
      rows_->ReplaceAll({sql});
    } else if (plan_.method == Method::kGroup) {
      rows_->ReplaceAll({Rows().Current(plan_.WholeWhere("true"))});
    } else if (plan_.grouping.totals.empty()) {
      rows_->ReplaceAll(
          Rows().CoreInPieces(Rows().Table(plan_.keyed_input).files, rows_->threads()));
    } else {
      BuildGroups(plan_, Rows(), *rows_, state_ ? &*state_ : nullptr);
    }
    rows_->Apply();
  }

  void Commit(const RefreshRequest& request, ViewReport& report) {
    TableChange change = {
        .version = {.operation = request.operation, .rows_added = 0, .rows_removed = 0},
        .layout = view_.layout(),
        .files = view_.files(),
        .health = TableHealth{.synced_at = next_.clock}};
    if (rows_) {
      change.layout = rows_->layout();
      change.files = rows_->files();
      change.working_files = state_ ? state_->files() : std::vector<DataFile>();
      next_.state = DigestOf(*change.working_files);
      change.version.rows_added = rows_->rows_added();
      change.version.rows_removed = change.layout == view_.layout() ? rows_->rows_removed()
                                    : view_.exists()                ? view_.version()->rows
                                                                    : 0;
    }
    const bool same_rows =
        change.layout == view_.layout() && SameFiles(change.files, view_.files());
    if (!same_rows) report.outcome = ViewOutcome::kRefreshed;
    // The clock alone is not worth a snapshot.
    if (same_rows && next_.state == before_.state && !InputsMoved() &&
        before_.drift == Drift::kAlways && request.operation == RefreshRequest().operation) {
      catalog_.RecordOutcomes({{{.name = view_.name(),
                                 .snapshot = view_.version()->snapshot,
                                 .health = *change.health}}});
      return view_.Mend();
    }
    change.version.view = next_.ToJson();
    lake_.progress().Begin(view_.name() + ": committing", 0);
    rows_.reset();
    state_.reset();
    HeldTable::Commit({{.table = &view_, .next = std::move(change)}});
  }

  Lake& lake_;
  CatalogWriter& catalog_;
  const std::function<SqlSession&()>& session_;
  HeldTable& view_;
  const ViewRecord before_;
  ViewRecord next_;
  std::optional<SnapshotPin> pin_;
  std::string key_;
  InputTables inputs_;
  ViewPlan plan_;
  std::optional<StoredRows> rows_;
  std::optional<StoredRows> state_;
};

}  // namespace

void RefreshView(Lake& lake, const std::function<SqlSession&()>& session, HeldTable& view,
                 ViewRecord record, const RefreshRequest& request, ViewReport& report) {
  Refresh refresh(lake, session, view, std::move(record));
  // A commit finishes a publish that was cut short, too.
  refresh.IsDue(request) ? refresh.Run(request, report) : view.Mend();
}

}  // namespace tarn
