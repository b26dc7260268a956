// The executable of `tarn push`, which would spend most of a small push on loading Arrow.

#include <array>

#include "base/file.h"
#include "cli/engine/pushes.h"
#include "cli/program.h"

namespace tarn {
namespace {

int RunPush(const Invocation& invocation) {
  Job job(invocation, Job::WithoutSources());
  if (!invocation.options.Has("to")) {
    const std::vector<Block> blocks = ChosenBlocks(invocation, kPushes, invocation.config.pushes,
                                                   "tarn push videos --to s3://bucket/lake");
    const std::vector<Json> entries = RunPushBlocks(job, invocation, blocks, DeliverWhen::kAlways);
    if (invocation.json)
      job.ShowJson(Json::Object({{"ok", job.ExitCode() == kExitDone}, {"pushes", entries}}));
    return job.ExitCode();
  }
  PushRun run = PushRun::Of(invocation, invocation.options, AbsolutePath("."));
  run.request.tables = invocation.arguments;
  run.Run(invocation.lake, job.lake().progress(), PushTeller(job, invocation, ""));
  if (run.tables.empty()) job.Say("nothing to push");
  if (invocation.json) job.ShowJson(run.ToJson().Add("ok", job.ExitCode() == kExitDone));
  return job.ExitCode();
}

constexpr auto kHandlers = std::to_array<CommandHandler>({{.command = "push", .run = RunPush}});

}  // namespace
}  // namespace tarn

int main(int argc, char** argv) {
  return tarn::RunProgram({argv, static_cast<size_t>(argc)}, tarn::kHandlers, nullptr);
}
