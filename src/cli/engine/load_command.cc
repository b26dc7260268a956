#include <fmt/format.h>

#include "base/file.h"
#include "cli/engine/commands.h"
#include "cli/engine/loads.h"

namespace tarn {
namespace {

constexpr std::string_view kExample = "tarn load videos --to postgresql://me@db/site";

}  // namespace

int RunLoad(const Invocation& invocation) {
  Job job(invocation);
  if (!invocation.options.Has("to")) {
    const std::vector<Block> blocks =
        ChosenBlocks(invocation, kLoads, invocation.config.loads, kExample);
    const std::vector<Json> entries = RunLoadBlocks(job, invocation, blocks, DeliverWhen::kAlways);
    if (invocation.json)
      job.ShowJson(Json::Object({{"ok", job.ExitCode() == kExitDone}, {"loads", entries}}));
    return job.ExitCode();
  }
  if (invocation.arguments.empty() != invocation.options.Has("file")) {
    throw Error(ErrorKind::kUsage, "a load needs either a table, a query or -f FILE")
        .WithHint(fmt::format("as in `{}`", kExample));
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
