#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "base/units.h"
#include "catalog/catalog.h"
#include "cli/engine/commands.h"
#include "cli/engine/job.h"
#include "cli/option_values.h"
#include "cli/snapshot_argument.h"
#include "sync/maintenance.h"

namespace tarn {
namespace {

Json ToJson(const MaintenanceReport& report) {
  return Json::Object({{"table", report.before.name},
                       {"before", report.before},
                       {"after", report.after},
                       {"expired_snapshots", report.expired_versions},
                       {"freed_bytes", report.freed_bytes}});
}

// The name as a shell takes it, for a command that a user may paste.
std::string ShellWord(const std::string& name) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
  if (name.find_first_not_of(kPlain) == std::string::npos) return name;
  std::string word = "'";
  for (const char c : name) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

std::vector<std::string> TablesWithHistory(const Catalog& catalog) {
  std::map<std::string, std::string> by_lowercase;
  for (const TableVersion& version : catalog.History(std::nullopt)) {
    by_lowercase[Lowercase(version.name)] = version.name;
  }
  std::vector<std::string> names;
  names.reserve(by_lowercase.size());
  for (const auto& [lowercase, name] : by_lowercase) names.push_back(name);
  return names;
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

}  // namespace

int RunRestore(const Invocation& invocation) {
  const int64_t snapshot =
      ResolveSnapshot(*Catalog::Open(invocation.lake), invocation.options.Values("at").at(0));
  Job job(invocation);
  const MaintenanceReport report = RestoreTable(job.lake(), invocation.arguments[0], snapshot);
  job.Say(fmt::format("{}: restored to snapshot {}, {}, as snapshot {}", report.after.name,
                      snapshot, DescribeContents(report.after), report.after.snapshot));
  job.SayNotes({fmt::format("Syncs pass it over until `tarn sync --table {} --resume`.",
                            ShellWord(report.after.name))});
  if (invocation.json) job.ShowJson(ToJson(report).Add("restored_snapshot", snapshot));
  return kExitDone;
}

int RunDrop(const Invocation& invocation) {
  const Constants shard = ParseConstants(invocation.options.Values("shard"));
  Catalog::Open(invocation.lake);
  Job job(invocation);
  const std::string& table = invocation.arguments[0];
  const MaintenanceReport report =
      shard.empty() ? DropTable(job.lake(), table) : DropShard(job.lake(), table, shard);
  const TableVersion& before = report.before;
  if (shard.empty()) {
    job.Say(fmt::format("{}: dropped with {}", before.name, DescribeContents(before)));
  } else {
    job.Say(fmt::format("{}: dropped {} of {}; now {}", before.name,
                        FormatCount(before.rows - report.after.rows, "row"),
                        Join(invocation.options.Values("shard"), ", "),
                        DescribeContents(report.after)));
  }
  job.SayNotes(
      {fmt::format("To undo it, run `tarn restore {} --at {}` before that snapshot expires.",
                   ShellWord(before.name), before.snapshot)});
  if (invocation.config.Block(table) != nullptr) {
    job.SayNotes({"The next `tarn sync` brings back whatever its block in tarn.toml still names."});
  }
  if (invocation.json) job.ShowJson(ToJson(report));
  return kExitDone;
}

int RunCompact(const Invocation& invocation) {
  std::optional<std::chrono::microseconds> keep;
  if (const auto stated = invocation.options.Value("keep")) keep = ParseDuration(*stated);
  const std::vector<std::string> all = TablesWithHistory(*Catalog::Open(invocation.lake));
  Job job(invocation);
  job.ForEachTable(invocation.arguments.empty() ? all : invocation.arguments, [&](auto& table) {
    const MaintenanceReport report = CompactTable(job.lake(), table, keep);
    job.Say(fmt::format("{}: {}", report.before.name, DescribeCompaction(report)));
    return ToJson(report);
  });
  return job.ExitCode();
}

int RunErase(const Invocation& invocation) {
  Catalog::Open(invocation.lake);
  Job job(invocation);
  const MaintenanceReport report =
      EraseRows(job.lake(), invocation.arguments[0], invocation.options.Values("where").at(0));
  if (report.erased_rows == 0 && report.erased_from_versions == 0) {
    job.Say(fmt::format("{}: no row of any snapshot matches", report.before.name));
  } else {
    job.Say(fmt::format("{}: erased {} from the current table, and rewrote {}; now {}",
                        report.before.name, FormatCount(report.erased_rows, "row"),
                        FormatCount(report.erased_from_versions, "snapshot"),
                        DescribeContents(report.after)));
  }
  if (invocation.json) {
    job.ShowJson(ToJson(report)
                     .Add("erased_rows", report.erased_rows)
                     .Add("rewritten_snapshots", report.erased_from_versions));
  }
  return kExitDone;
}

}  // namespace tarn
