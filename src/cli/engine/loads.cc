#include "cli/engine/loads.h"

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
#include "cli/script_file.h"
#include "cli/text_table.h"
#include "connectors/target_registry.h"

namespace tarn {
namespace {

// In the order of LoadMode and of ColumnMatch.
constexpr auto kModes =
    std::to_array<std::string_view>({"append", "truncate", "replace", "upsert"});
constexpr auto kMatches = std::to_array<std::string_view>({"name", "position", "common"});

std::string_view NameOf(LoadMode mode) { return kModes.at(static_cast<size_t>(mode)); }

LoadRequest BlockRequest(const Invocation& invocation, const Block& block) {
  const auto require = [&](bool is_there, std::string_view key, std::string hint) {
    if (is_there) return;
    throw Error(ErrorKind::kUsage,
                fmt::format("{}: load '{}' needs {}", block.where, block.name, key))
        .WithHint(std::move(hint));
  };
  const Options& options = block.options;
  require(options.Has("from") != options.Has("file"), "either `from` or `file`",
          "give a table or a query as `from`, or the path of a query as `file`");
  require(options.Has("to"), "`to`", "give the database's URL or path");
  require(
      options.Has("mode"), "a `mode`",
      "it runs again whenever its input changes, so choose: truncate, replace, upsert or append");
  LoadRequest request =
      LoadRequestOf(DeliveryOptions(invocation, kLoads, block), invocation.config.folder);
  request.folder = invocation.config.folder;
  request.table_for_query = QuoteName(block.name);
  request.dry_run = invocation.options.Flag("dry_run");
  return request;
}

// The input that a run need not load. After a failure only an append must not try the same again.
std::string LoadedInput(const DeliveryRecord& record, LoadMode mode) {
  if (mode != LoadMode::kAppend) return record.failed_at ? "" : record.input;
  return record.input_in_doubt.empty() ? record.input : record.input_in_doubt;
}

// An append cannot safely be repeated, and the target's commit and the record's are two steps. So
// the record says first that the outcome is unknown, and such input is loaded again only on demand.
LoadReport AppendOnce(LoadRequest request, const Invocation& invocation, const Block& block,
                      DeliverWhen when, DeliveryRecord& record, Progress& progress) {
  const std::string doubted = record.input_in_doubt;
  request.before_commit = [&](const std::string& input) {
    record.input_in_doubt = input;
    record.Write(invocation.lake, block.name, kLoads);
  };
  LoadReport report;
  try {
    report = Load(request, invocation.lake, invocation.resources, progress);
  } catch (const Error& error) {
    // These come only before a commit is sent, or as the answer that it failed.
    const ErrorKind kind = error.kind();
    if (kind == ErrorKind::kData || kind == ErrorKind::kBusy || kind == ErrorKind::kInterrupted) {
      record.input_in_doubt = doubted;
      if (!request.dry_run) record.Write(invocation.lake, block.name, kLoads);
    }
    throw;
  }
  if (doubted.empty() || when != DeliverWhen::kChanged) return report;
  if (report.unchanged) {
    throw Error(ErrorKind::kData,
                "its last append was cut off as it committed, so the rows may or may not be there")
        .WithHint(fmt::format("look in the table; if they are missing, run `tarn load {}`. The "
                              "block goes on by itself once its input changes",
                              ShellWord(block.name)));
  }
  report.notes.emplace_back("the append before this one was cut off, and may be missing");
  return report;
}

std::string PlanText(const LoadRun& run) {
  const LoadPlan& plan = run.report.plan;
  TextTable grid = {"query's column", "type", "table's column", "type"};
  for (const LoadedColumn& column : plan.columns) {
    grid.AddRow(
        {column.source.name, column.source.sql_type, column.target.name, column.target.declared});
  }
  std::string text =
      Printable(fmt::format("would {} {} at {}", plan.missing() ? "create" : NameOf(plan.mode),
                            Label(plan.table.name), ShortPath(run.request.to))) +
      "\n\n" + grid.Render() + "\n";
  for (const std::string& statement : run.report.statements) text += Printable(statement) + ";\n";
  return text;
}

Json ToJson(const LoadRun& run) {
  const LoadReport& report = run.report;
  std::vector<Json> columns;
  for (const LoadedColumn& column : report.plan.columns) {
    columns.push_back(Json::Object({{"from", column.source.name},
                                    {"from_type", column.source.sql_type},
                                    {"to", column.target.name},
                                    {"to_type", column.target.declared}}));
  }
  Json entry = Json::Object({{"to", run.request.to},
                             {"table", Label(report.plan.table.name)},
                             {"mode", NameOf(run.request.mode)},
                             {"unchanged", report.unchanged},
                             {"created", !report.unchanged && report.plan.missing()},
                             {"rows", report.rows},
                             {"streams", report.streams},
                             {"seconds", report.seconds},
                             {"columns", columns},
                             {"notes", report.notes},
                             {"dry_run", run.request.dry_run}});
  return run.request.dry_run ? entry.Add("statements", report.statements) : entry;
}

}  // namespace

LoadRequest LoadRequestOf(const Options& options, const std::string& folder) {
  const auto path = [&](std::string_view name) {
    const std::string stated = options.Value(name).value_or("");
    return stated.empty() || stated == "-" ? stated : PathFrom(folder, stated);
  };
  const auto choice = [&](std::string_view name, const auto& words) {
    return std::ranges::find(words, options.Value(name).value_or(std::string(words[0]))) -
           words.begin();
  };
  LoadRequest request = {
      .from = options.Has("file") ? ReadScript(path("file")) : *options.Value("from"),
      .database = path("database"),
      .to = CanonicalTarget(*options.Value("to"), folder),
      .password = {.variable = options.Value("password_env").value_or(""),
                   .file = path("password_file")},
      .table = options.Value("table").value_or(""),
      .mode = static_cast<LoadMode>(choice("mode", kModes)),
      .key = options.Names("key"),
      .match = static_cast<ColumnMatch>(choice("map", kMatches)),
      .may_create = !options.Flag("no_create"),
      .dry_run = options.Flag("dry_run")};
  if (const auto streams = options.Value("streams")) request.streams = ParseThreads(*streams);
  return request;
}

LoadRun RunLoadBlock(const Invocation& invocation, const Block& block, DeliverWhen when,
                     Progress& progress) {
  LoadRun run;
  RecordDelivery(invocation, kLoads, block, [&](DeliveryRecord& record) {
    LoadRequest& request = run.request = BlockRequest(invocation, block);
    request.loaded_input = when == DeliverWhen::kChanged ? LoadedInput(record, request.mode) : "";
    run.report = request.mode == LoadMode::kAppend
                     ? AppendOnce(request, invocation, block, when, record, progress)
                     : Load(request, invocation.lake, invocation.resources, progress);
    if (!run.report.unchanged) {
      record = {.input = run.report.input,
                .to = request.to,
                .table = Label(run.report.plan.table.name),
                .lake_tables = run.report.lake_tables,
                .rows = run.report.rows,
                .delivered_at = Now()};
    }
    return std::nullopt;
  });
  return run;
}

std::vector<Json> RunLoadBlocks(Job& job, const Invocation& invocation,
                                const std::vector<Block>& blocks, DeliverWhen when) {
  return job.ForEachBlock(kLoads.noun, blocks, [&](const Block& block) {
    const LoadRun run = RunLoadBlock(invocation, block, when, job.lake().progress());
    return ReportLoad(job, invocation, run, block.name + ": ").Add("error", nullptr);
  });
}

Json ReportLoad(Job& job, const Invocation& invocation, const LoadRun& run,
                const std::string& prefix) {
  if (!run.request.dry_run || run.report.unchanged) {
    job.Say(prefix + Headline(run));
  } else if (!invocation.json) {
    job.Show(Printable(prefix) + PlanText(run));
  }
  job.SayNotes(run.report.notes);
  return ToJson(run);
}

std::string Headline(const LoadRun& run) {
  const LoadReport& report = run.report;
  if (report.unchanged) return "nothing new to load";
  return fmt::format("loaded {} into {}{} at {} ({}, {}{})", FormatCount(report.rows, "row"),
                     report.plan.missing() ? "the newly created table " : "",
                     Label(report.plan.table.name), ShortPath(run.request.to),
                     NameOf(run.request.mode),
                     report.streams > 1 ? FormatCount(report.streams, "stream") + ", " : "",
                     FormatSeconds(report.seconds));
}

}  // namespace tarn
