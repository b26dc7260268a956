#include "view/upkeep.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/calendar.h"
#include "base/text.h"
#include "base/units.h"
#include "lake/held_table.h"
#include "sync/maintenance/maintained_table.h"
#include "sync/table_options.h"
#include "view/bound_query.h"
#include "view/input_table.h"
#include "view/refresh.h"

namespace tarn {
namespace {

bool IsErasure(const TableVersion& version) {
  return version.operation == "erase" && !version.is_view();
}

class ViewEraser {
 public:
  ViewEraser(Lake& lake, const std::string& table)
      : lake_(lake),
        catalog_(lake.catalog()),
        reached_({Lowercase(table), Lowercase(RejectsName(table))}) {
    for (const std::string& name : reached_) {
      for (const TableVersion& version : catalog_.History(name)) {
        if (IsErasure(version)) erased_at_ = std::max(erased_at_, version.time);
      }
    }
  }

  // A view's loss of its past taints those that read it, so this goes on until none is left.
  std::vector<std::string> Run() {
    for (size_t reached = 0, notes = 0; reached != reached_.size() || notes != notes_.size();) {
      reached = reached_.size();
      notes = notes_.size();
      for (const std::string& name : ViewsEver()) {
        if (!Tainted(name).empty()) Purge(name);
      }
    }
    return notes_;
  }

 private:
  // Today's first, each after those that it reads.
  std::vector<std::string> ViewsEver() const {
    std::vector<TableVersion> versions =
        DependentViews(catalog_, catalog_.Pin().snapshot, std::nullopt);
    std::ranges::move(catalog_.History(std::nullopt), std::back_inserter(versions));
    std::vector<std::string> names;
    for (const TableVersion& version : versions) {
      if (version.is_view() && std::ranges::count(names, version.name) == 0)
        names.push_back(version.name);
    }
    return names;
  }

  // An input's version that has expired may have held such rows, though none that is left does.
  bool MayHaveHeldErased(const SeenInput& seen) {
    const std::vector<TableVersion> history = catalog_.History(seen.name);
    const auto read = std::ranges::find(history, seen.snapshot, &TableVersion::snapshot);
    if (read == history.end()) return true;
    return std::any_of(read + 1, history.end(), IsErasure) && DigestOf(*read) != seen.digest;
  }

  // It changes when the version loses a row.
  const std::string& DigestOf(const TableVersion& table) {
    std::string& digest = digests_[{table.name, table.snapshot}];
    if (digest.empty()) digest = InputTable(catalog_, table).Seen().digest;
    return digest;
  }

  std::vector<TableVersion> Tainted(const std::string& name) {
    std::vector<TableVersion> tainted;
    // The error of a refresh may quote rows that no version of the view has held.
    const std::optional<int64_t> failed_at = catalog_.Health(name).failed_at;
    const bool may_quote = failed_at && *failed_at <= erased_at_;
    for (TableVersion& version : catalog_.History(name)) {
      if (!version.is_view() || version.dropped()) continue;
      bool is_tainted = false;
      for (const SeenInput& seen : ViewRecord::Of(version).seen) {
        if (!reached_.contains(Lowercase(seen.name))) continue;
        reached_.insert(Lowercase(name));
        is_tainted = is_tainted || (may_quote && !version.end_snapshot) || MayHaveHeldErased(seen);
      }
      if (is_tainted) tainted.push_back(std::move(version));
    }
    return tainted;
  }

  void Purge(const std::string& name) {
    HeldTable view(lake_, name);
    view.MendThoroughly();
    const bool is_current = !Tainted(name).back().end_snapshot;
    const std::string failure = is_current ? Renew(view) : "";
    const std::vector<TableVersion> tainted = Tainted(name);
    const int64_t expired = view.Forget(tainted).versions;
    if (expired < std::ssize(tainted)) {
      throw Error(ErrorKind::kBusy, fmt::format("a query is reading the past of view '{}'", name))
          .WithHint("run the command again when it has finished");
    }
    notes_.push_back(fmt::format("View {} {}lost {}.", name,
                                 !failure.empty() ? "fails, so it was emptied and "
                                 : is_current     ? "was rebuilt, and "
                                                  : "",
                                 FormatCount(expired, "earlier snapshot")));
  }

  // Returns why it had to empty the view instead.
  std::string Renew(HeldTable& view) {
    ViewRecord record = ViewRecord::Of(*view.version());
    try {
      const std::unique_ptr<SqlSession> session = NewViewSession(lake_.resources());
      ViewReport report;
      RefreshView(
          lake_, [&]() -> SqlSession& { return *session; }, view, record,
          {.operation = "erase", .full = true}, report);
      return "";
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted || error.kind() == ErrorKind::kIo) throw;
      TableChange change = NoChange(view, "erase");
      record.seen.clear();
      record.plan.clear();
      change.version.view = record.ToJson();
      change.version.rows_removed = change.version.rows;
      change.files.clear();
      change.working_files.emplace();
      change.health = {.failed_at = Now(), .error = error.what()};
      HeldTable::Commit({{.table = &view, .next = std::move(change)}});
      return error.what();
    }
  }

  Lake& lake_;
  CatalogWriter& catalog_;
  std::set<std::string> reached_;  // The table and what reads it, in lower case.
  int64_t erased_at_ = 0;
  std::map<std::pair<std::string, int64_t>, std::string> digests_;
  std::vector<std::string> notes_;
};

}  // namespace

std::vector<std::string> EraseFromViews(Lake& lake, const std::string& table) {
  return ViewEraser(lake, table).Run();
}

void RefuseIfNeeded(const Catalog& catalog, const std::string& name) {
  std::vector<std::string> readers;
  const int64_t latest = catalog.Pin().snapshot;
  for (const std::string& each : {name, RejectsName(name)}) {
    const std::optional<TableVersion> table = catalog.FindTable(each, latest);
    if (!table || (each != name && OwnerOfRejects(*table).empty())) continue;
    for (const TableVersion& view : DependentViews(catalog, latest, each))
      readers.push_back(view.name);
  }
  if (readers.empty()) return;
  std::ranges::reverse(readers);
  throw Error(ErrorKind::kLake,
              fmt::format("'{}' is read by {}: {}", name, FormatCount(std::ssize(readers), "view"),
                          Join(readers, ", ")))
      .WithHint("drop those first, in that order, or give them other queries");
}

}  // namespace tarn
