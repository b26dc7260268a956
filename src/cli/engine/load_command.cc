#include "base/file.h"
#include "base/text.h"
#include "cli/engine/commands.h"
#include "cli/engine/loads.h"

namespace tarn {
namespace {

std::vector<Block> ChosenBlocks(const Invocation& invocation) {
  const std::vector<Block>& all = invocation.config.loads;
  if (!invocation.options.Has("file")) {
    if (invocation.arguments.empty() && !all.empty()) return all;
    if (const Block* block = all.empty() ? nullptr : FindBlock(all, invocation.arguments[0]))
      return {*block};
  }
  std::vector<std::string> names;
  for (const Block& block : all) names.push_back(block.name);
  throw Error(ErrorKind::kUsage, "--to is missing")
      .WithHint(names.empty() ? "as in `tarn load videos --to postgresql://me@db/site`"
                              : "give it, or name a load of tarn.toml: " + Join(names, ", "));
}

}  // namespace

int RunLoad(const Invocation& invocation) {
  Job job(invocation);
  if (!invocation.options.Has("to")) {
    const std::vector<Json> entries =
        RunLoadBlocks(job, invocation, ChosenBlocks(invocation), LoadWhen::kAlways);
    if (invocation.json)
      job.ShowJson(Json::Object({{"ok", job.ExitCode() == kExitDone}, {"loads", entries}}));
    return job.ExitCode();
  }
  if (invocation.arguments.empty() != invocation.options.Has("file")) {
    throw Error(ErrorKind::kUsage, "a load needs either a table, a query or -f FILE")
        .WithHint("as in `tarn load videos --to postgresql://me@db/site`");
  }
  Options options = invocation.options;
  if (!invocation.arguments.empty()) options.Add("from", invocation.arguments[0]);
  LoadRun run = {.request = LoadRequestOf(options, AbsolutePath("."))};
  run.report = Load(run.request, invocation.lake, invocation.resources, job.lake().progress());
  Json entry = ReportLoad(job, invocation, run);
  if (invocation.json) job.ShowJson(entry.Add("ok", true));
  return kExitDone;
}

}  // namespace tarn
