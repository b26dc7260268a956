#include <fmt/format.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "cli/engine/commands.h"
#include "cli/engine/view_runs.h"
#include "cli/script_file.h"

namespace tarn {
namespace {

Error Misuse(std::string message) {
  return Error(ErrorKind::kUsage, std::move(message)).WithHint("see `tarn view --help`");
}

void RefuseOptions(const Invocation& invocation, std::initializer_list<const char*> names) {
  for (std::string name : names) {
    if (!invocation.options.Has(name)) continue;
    std::ranges::replace(name, '_', '-');
    throw Misuse(fmt::format("view {} has no option --{}", invocation.arguments[0], name));
  }
}

void Create(const Invocation& invocation, Job& job, Views& views, const ViewReporter& tell) {
  RefuseOptions(invocation, {"full"});
  const std::vector<std::string>& words = invocation.arguments;
  const std::optional<std::string> file = invocation.options.Value("file");
  if (words.size() != (file ? 2 : 3))
    throw Misuse("view create needs a NAME, and SQL in quotes or -f FILE");
  const std::string sql = file ? ReadScript(*file) : words[2] == "-" ? ReadScript("-") : words[2];
  const ViewReport report =
      views.Define(words[1], DefinitionOf(sql, invocation.options), AbsolutePath("."));
  tell(report);
  if (const Block* block = FindBlock(invocation.config.views, report.name)) {
    job.SayNotes({fmt::format("The next `tarn sync` defines it as {} does.", block->where)});
  }
  if (report.outcome != ViewOutcome::kUnchanged) RefreshReaders(views, {&report.name, 1}, tell);
}

bool HasViewBehind(const LakePaths& lake) {
  const auto catalog = Catalog::OpenIfPresent(lake);
  if (!catalog) return false;
  const SnapshotPin pin = catalog->Pin();
  return std::ranges::any_of(catalog->Views(pin.snapshot), [&](const TableVersion& view) {
    return !LagOf(*catalog, pin.snapshot, view).behind.empty();
  });
}

void Refresh(const Invocation& invocation, Job& job, Views& views, const ViewReporter& tell) {
  RefuseOptions(invocation, {"materialized", "partition_by", "file"});
  const std::vector<std::string>& words = invocation.arguments;
  if (words.size() > 2) throw Misuse("view refresh takes one NAME, or none for all");
  if (invocation.config.views.empty()) Catalog::Open(invocation.lake);
  if (HasViewBehind(invocation.lake)) views.Prepare();
  RunViews(views, job.lake(), invocation.config,
           words.size() > 1 ? std::optional(words[1]) : std::nullopt,
           {.full = invocation.options.Flag("full")}, tell);
}

}  // namespace

int RunView(const Invocation& invocation) {
  const std::string action = invocation.arguments.empty() ? "" : invocation.arguments[0];
  if (action != "create" && action != "refresh") {
    throw Error(ErrorKind::kUsage, "view needs `create` or `refresh`")
        .WithHint("`tarn status` lists the views, and `tarn drop NAME` removes one");
  }
  Job job(invocation);
  Views views(job.lake());
  std::vector<Json> entries;
  (action == "create" ? Create : Refresh)(invocation, job, views, Teller(job, entries));
  if (entries.empty()) job.Say("There is no materialized view to refresh.");
  if (invocation.json)
    job.ShowJson(Json::Object({{"ok", job.ExitCode() == kExitDone}, {"views", entries}}));
  return job.ExitCode();
}

}  // namespace tarn
