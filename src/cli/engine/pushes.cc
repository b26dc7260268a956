#include "cli/engine/pushes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/calendar.h"
#include "base/path_from.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/option_values.h"
#include "cli/output.h"
#include "connectors/url.h"

namespace tarn {
namespace {

// In the order of PushOutcome.
constexpr auto kOutcomes = std::to_array<std::string_view>({"unchanged", "pushed", "removed"});

PushRun BlockRun(const Invocation& invocation, const Block& block) {
  if (!block.options.Has("to")) {
    throw Error(ErrorKind::kUsage, fmt::format("{}: push '{}' needs `to`", block.where, block.name))
        .WithHint("give a folder or a URL");
  }
  return PushRun::Of(invocation, DeliveryOptions(invocation, kPushes, block),
                     invocation.config.folder);
}

Json TableJson(const TablePushReport& table, bool dry_run) {
  if (table.error) return Json::Object({{"table", table.table}, {"error", *table.error}});
  Json entry = Json::Object({{"table", table.table},
                             {"outcome", kOutcomes.at(static_cast<size_t>(table.outcome))},
                             {"host", Json::TextOrNull(table.host)},
                             {"rows", table.rows},
                             {"files", table.files},
                             {"files_sent", table.sent.size()},
                             {"bytes_sent", table.bytes_sent},
                             {"files_removed", table.removed.size()},
                             {"seconds", table.seconds},
                             {"notes", table.notes},
                             {"error", nullptr}});
  return dry_run ? entry.Add("send", table.sent).Add("remove", table.removed) : entry;
}

std::string PlanText(const PushRequest& request, const TablePushReport& table) {
  std::string text = Printable(Headline(request, table)) + "\n";
  for (const std::string& path : table.sent) text += Printable("  + " + path) + "\n";
  for (const std::string& path : table.removed) text += Printable("  - " + path) + "\n";
  return text;
}

}  // namespace

PushRun PushRun::Of(const Invocation& invocation, const Options& options,
                    const std::string& folder) {
  PushRequest request = {.tables = options.Values("table"),
                         .to = CanonicalStore(*options.Value("to"), folder),
                         .take_over = options.Names("take_over"),
                         .full = options.Flag("full"),
                         .dry_run = invocation.options.Flag("dry_run")};
  // Streams mostly wait, so the number of cores is no cap on them.
  if (invocation.options.Has("threads") || invocation.config.options.Has("threads"))
    request.threads = invocation.resources.threads;
  StoreOptions& store = request.store;
  store.password.variable = options.Value("password_env").value_or("");
  if (const auto path = options.Value("password_file"))
    store.password.file = PathFrom(folder, *path);
  if (const auto streams = options.Value("streams")) store.streams = ParseThreads(*streams);
  if (const auto retries = options.Value("retries")) store.retries = ParseRetries(*retries);
  if (const auto timeout = options.Value("timeout")) {
    store.patience = std::chrono::ceil<std::chrono::milliseconds>(ParseDuration(*timeout));
    if (store.patience.count() == 0)
      throw Error(ErrorKind::kUsage, "the timeout is 0").WithHint("give one such as 30s");
  }
  return {.request = std::move(request)};
}

void PushRun::Run(const LakePaths& lake, Progress& progress, const Hear& hear) {
  report = Push(request, lake, progress, [&](const TablePushReport& table) {
    tables.push_back(table);
    hear(request, table);
  });
  std::ranges::sort(tables, {}, &TablePushReport::table);
}

std::optional<Error> PushRun::FirstError() const {
  const auto failed = std::ranges::find_if(tables, [](const auto& one) { return !!one.error; });
  return failed == tables.end() ? std::nullopt : failed->error;
}

Json PushRun::ToJson() const {
  std::vector<Json> entries;
  for (const TablePushReport& table : tables) entries.push_back(TableJson(table, request.dry_run));
  return Json::Object({{"to", request.to},
                       {"snapshot", report.snapshot},
                       {"unchanged", report.unchanged},
                       {"dry_run", request.dry_run},
                       {"tables", entries},
                       {"error", FirstError()}});
}

PushRun RunPushBlock(const Invocation& invocation, const Block& block, DeliverWhen when,
                     Progress& progress, const PushRun::Hear& hear) {
  PushRun run;
  RecordDelivery(invocation, kPushes, block, [&](DeliveryRecord& record) {
    run = BlockRun(invocation, block);
    run.request.check = when == DeliverWhen::kAlways;
    if (when == DeliverWhen::kChanged && !record.failed_at) run.request.pushed_input = record.input;
    run.Run(invocation.lake, progress, hear);
    if (!run.FirstError() && !run.report.unchanged) {
      record = {.input = run.report.input,
                .to = run.request.to,
                .table = run.request.tables.empty() ? "*" : Join(run.request.tables, ", "),
                .lake_tables = run.report.tables,
                .rows = run.report.rows,
                .delivered_at = Now()};
    }
    return run.FirstError();
  });
  return run;
}

std::vector<Json> RunPushBlocks(Job& job, const Invocation& invocation,
                                const std::vector<Block>& blocks, DeliverWhen when) {
  // A first sync that failed has made nothing to send.
  if (when == DeliverWhen::kChanged && !job.lake().Exists()) return {};
  return job.ForEachBlock(kPushes.noun, blocks, [&](const Block& block) {
    const std::string prefix = block.name + ": ";
    const PushRun run = RunPushBlock(invocation, block, when, job.lake().progress(),
                                     PushTeller(job, invocation, prefix));
    if (run.tables.empty()) job.Say(prefix + "nothing new to push");
    return run.ToJson();
  });
}

PushRun::Hear PushTeller(Job& job, const Invocation& invocation, std::string prefix) {
  return [&job, &invocation, prefix = std::move(prefix)](const PushRequest& request,
                                                         const TablePushReport& table) {
    if (table.error) return job.CountFailure(table.table, *table.error);
    job.CountSuccess();
    if (!request.dry_run) {
      job.Say(prefix + Headline(request, table));
    } else if (!invocation.json) {
      job.Show(Printable(prefix) + PlanText(request, table));
    }
    job.SayNotes(table.notes);
  };
}

std::string Headline(const PushRequest& request, const TablePushReport& table) {
  const std::string place = ShortPath(request.to.substr(
      0, SchemeOf(request.to).empty() ? std::string::npos : request.to.find('?')));
  if (table.outcome == PushOutcome::kUnchanged)
    return fmt::format("{}: up to date at {}", table.table, place);
  const std::string removed = FormatCount(std::ssize(table.removed), "file");
  const char* removes = request.dry_run ? "would remove" : "removed";
  std::string text =
      fmt::format("{}: dropped; {} {} from {}", table.table, removes, removed, place);
  if (table.outcome == PushOutcome::kPushed) {
    text = fmt::format("{}: {} {} ({}) to {}", table.table, request.dry_run ? "would send" : "sent",
                       FormatCount(std::ssize(table.sent), "file"), FormatSize(table.bytes_sent),
                       place);
    if (!table.removed.empty()) text += fmt::format(" and {} {}", removes, removed);
  }
  if (request.dry_run) return text;
  return fmt::format("{} in {}", text, FormatSeconds(table.seconds));
}

}  // namespace tarn
