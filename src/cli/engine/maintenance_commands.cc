#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "catalog/catalog_writer.h"
#include "cli/engine/commands.h"
#include "cli/engine/job.h"
#include "cli/engine/view_runs.h"
#include "cli/option_values.h"
#include "cli/snapshot_argument.h"
#include "sync/maintenance/maintenance.h"
#include "view/upkeep.h"

namespace tarn {
namespace {

Json ToJson(const MaintenanceReport& report) {
  return Json::Object({{"table", report.before.name},
                       {"before", report.before},
                       {"after", report.after},
                       {"expired_snapshots", report.expired_versions},
                       {"freed_bytes", report.freed_bytes},
                       {"notes", report.notes}});
}

// Dropped tables too, but no rejects that go along with one of the others.
std::vector<std::string> TablesToCompact(const Catalog& catalog) {
  std::vector<std::string> names;
  for (const TableVersion& version : catalog.History(std::nullopt)) {
    if (version.end_snapshot) continue;
    const std::string owner = Definition::FromJson(version.definition).rejects_of;
    if (owner.empty() || catalog.History(owner).empty()) names.push_back(version.name);
  }
  std::ranges::sort(names);
  return names;
}

std::string HowToUndo(const TableVersion& before) {
  return fmt::format("To undo it, run `tarn restore {} --at {}` before that snapshot expires.",
                     ShellWord(before.name), before.snapshot);
}

std::string DescribeErasure(const MaintenanceReport& report, bool dry_run) {
  if (report.erased_from_versions == 0) return "no row of any snapshot matches";
  const int64_t rows = report.erased_rows;
  return fmt::format("{} {} from the current table, and every matching row from {}",
                     dry_run ? "would erase" : "erased",
                     rows == 0 ? "no row" : FormatCount(rows, "row"),
                     FormatCount(report.erased_from_versions, "snapshot"));
}

std::string DescribeCompaction(const MaintenanceReport& report) {
  std::vector<std::string> parts;
  if (report.after.files != report.before.files) {
    parts.push_back(fmt::format("merged {} into {}", FormatCount(report.before.files, "file"),
                                FormatCount(report.after.files)));
  }
  if (report.expired_versions > 0) {
    parts.push_back("expired " + FormatCount(report.expired_versions, "snapshot"));
  }
  if (report.freed_bytes > 0) parts.push_back("freed " + FormatSize(report.freed_bytes));
  return parts.empty() ? "nothing to merge or expire" : Join(parts, ", ");
}

// Returns what to add to a JSON report.
std::vector<Json> RefreshViewsOf(Job& job, const std::vector<std::string>& tables) {
  Views views(job.lake());
  std::vector<Json> entries;
  RefreshReaders(views, tables, Teller(job, entries));
  return entries;
}

// A view has no rows of its own to go back to, only its query.
int RestoreView(const Invocation& invocation, Job& job, const TableVersion& old) {
  Views views(job.lake());
  std::vector<Json> entries;
  const ViewReporter tell = Teller(job, entries);
  tell(views.Define(old.name, ViewRecord::Of(old).definition, "/"));
  RefreshReaders(views, {&old.name, 1}, tell);
  if (invocation.json) job.ShowJson(Json::Object({{"table", old.name}, {"views", entries}}));
  return job.ExitCode();
}

}  // namespace

int RunRestore(const Invocation& invocation) {
  const int64_t snapshot =
      ResolveSnapshot(*Catalog::Open(invocation.lake), invocation.options.Values("at").at(0));
  Job job(invocation);
  for (const TableVersion& old : job.lake().catalog().Views(snapshot)) {
    if (EqualsIgnoringCase(old.name, invocation.arguments[0]))
      return RestoreView(invocation, job, old);
  }
  const MaintenanceReport report = RestoreTable(job.lake(), invocation.arguments[0], snapshot);
  job.Say(fmt::format("{}: restored to snapshot {}, {}, as snapshot {}", report.after.name,
                      snapshot, DescribeContents(report.after), report.after.snapshot));
  job.SayNotes(report.notes);
  if (!report.before.dropped()) job.SayNotes({HowToUndo(report.before)});
  job.SayNotes({fmt::format("Syncs pass it over until `tarn sync --table {} --resume`.",
                            ShellWord(report.after.name))});
  const std::vector<Json> views = RefreshViewsOf(job, {report.after.name});
  if (invocation.json)
    job.ShowJson(ToJson(report).Add("restored_snapshot", snapshot).Add("views", views));
  return job.ExitCode();
}

int RunDrop(const Invocation& invocation) {
  const Constants shard = ParseConstants(invocation.options.Values("shard"));
  Catalog::Open(invocation.lake);
  Job job(invocation);
  const std::string& table = invocation.arguments[0];
  if (shard.empty()) RefuseIfNeeded(job.lake().catalog(), table);
  const MaintenanceReport report =
      shard.empty() ? DropTable(job.lake(), table) : DropShard(job.lake(), table, shard);
  const TableVersion& before = report.before;
  if (before.is_plain_view()) {
    job.Say(before.name + ": dropped, a plain view");
  } else if (shard.empty()) {
    job.Say(fmt::format("{}: dropped with {}", before.name, DescribeContents(before)));
  } else {
    job.Say(fmt::format("{}: dropped {} of {}; now {}", before.name,
                        FormatCount(before.rows - report.after.rows, "row"),
                        Join(invocation.options.Values("shard"), ", "),
                        DescribeContents(report.after)));
  }
  job.SayNotes(report.notes);
  job.SayNotes({HowToUndo(before)});
  if (FindBlock(before.is_view() ? invocation.config.views : invocation.config.tables, table) !=
      nullptr) {
    job.SayNotes({"The next `tarn sync` brings back whatever its block in tarn.toml still names."});
  }
  const std::vector<Json> views = RefreshViewsOf(job, {before.name});
  if (invocation.json) job.ShowJson(ToJson(report).Add("views", views));
  return job.ExitCode();
}

int RunCompact(const Invocation& invocation) {
  std::optional<std::chrono::microseconds> keep;
  if (const auto stated = invocation.options.Value("keep")) keep = ParseDuration(*stated);
  const std::vector<std::string> all = TablesToCompact(*Catalog::Open(invocation.lake));
  Job job(invocation);
  std::vector<std::string> merged;
  job.ForEachTable(invocation.arguments.empty() ? all : invocation.arguments, [&](auto& table) {
    const MaintenanceReport report = CompactTable(job.lake(), table, keep);
    job.Say(fmt::format("{}: {}", report.before.name, DescribeCompaction(report)));
    if (report.after.snapshot != report.before.snapshot) merged.push_back(report.after.name);
    return ToJson(report);
  });
  // No row has changed, so they only note the new snapshots, before the old ones expire.
  RefreshViewsOf(job, merged);
  return job.ExitCode();
}

int RunErase(const Invocation& invocation) {
  Catalog::Open(invocation.lake);
  Job job(invocation);
  const bool dry_run = invocation.options.Flag("dry_run");
  const std::string& table = invocation.arguments[0];
  if (const auto version = job.lake().catalog().Current(table); version && version->is_view()) {
    throw Error(ErrorKind::kLake,
                fmt::format("'{}' is a view, whose rows follow from its query", version->name))
        .WithHint("erase the rows from the table that it reads, and they leave the view too");
  }
  MaintenanceReport report =
      EraseRows(job.lake(), table, invocation.options.Values("where").at(0), dry_run);
  job.Say(fmt::format("{}: {}", report.before.name, DescribeErasure(report, dry_run)));
  if (!dry_run)
    std::ranges::move(EraseFromViews(job.lake(), table), std::back_inserter(report.notes));
  job.SayNotes(report.notes);
  if (report.after.snapshot != report.before.snapshot) {
    // Those that never held the rows only note the new snapshot.
    Views views(job.lake());
    RefreshReaders(views, {&report.after.name, 1}, [](const ViewReport&) {});
  }
  if (invocation.json) {
    job.ShowJson(ToJson(report)
                     .Add("erased_rows", report.erased_rows)
                     .Add("rewritten_snapshots", report.erased_from_versions));
  }
  return kExitDone;
}

}  // namespace tarn
