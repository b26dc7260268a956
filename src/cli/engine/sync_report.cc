#include "cli/engine/sync_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/terminal_text.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/partition_keys.h"
#include "cli/engine/job.h"
#include "cli/output.h"
#include "cli/text_table.h"

namespace tarn {
namespace {

struct OutcomeWords {
  const char* done;
  const char* planned;
};

OutcomeWords WordsFor(SyncOutcome outcome) {
  switch (outcome) {
    case SyncOutcome::kCreated:
      return {.done = "created", .planned = "would be created"};
    case SyncOutcome::kRebuilt:
      return {.done = "rebuilt", .planned = "would be written afresh"};
    case SyncOutcome::kUpdated:
      return {.done = "updated", .planned = "would be updated where it differs"};
    case SyncOutcome::kUnchanged:
      return {.done = "unchanged", .planned = "is up to date"};
    case SyncOutcome::kSkipped:
      return {.done = "skipped", .planned = "would be skipped"};
    case SyncOutcome::kFailed:
      break;
  }
  return {.done = "failed", .planned = "would fail"};
}

}  // namespace

std::string Headline(const SyncReport& report) {
  std::string line = fmt::format("{}: {}", report.table, WordsFor(report.outcome).done);
  if (report.outcome == SyncOutcome::kSkipped || !report.version) return line;
  const std::string contents = DescribeContents(*report.version);
  if (report.outcome == SyncOutcome::kUnchanged) {
    return fmt::format("{}, {}, checked in {}", line, contents, FormatSeconds(report.seconds));
  }
  line += " in " + FormatSeconds(report.seconds);
  if (report.outcome != SyncOutcome::kCreated && report.rows_added && report.rows_removed) {
    line += fmt::format(", +{} -{} rows", FormatCount(*report.rows_added),
                        FormatCount(*report.rows_removed));
  }
  if (report.outcome == SyncOutcome::kUpdated) {
    line += fmt::format(", wrote {} in {}; now {}", FormatSize(report.bytes_written),
                        FormatCount(report.files_written, "file"), contents);
  } else {
    line += ", " + contents;
  }
  return line;
}

bool IsPassedOver(const SyncReport& report) {
  return report.outcome == SyncOutcome::kSkipped && !report.version && report.notes.size() == 1;
}

std::vector<std::string> PassedOverLines(std::span<const SyncReport> reports) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const SyncReport& report : reports) {
    if (IsPassedOver(report)) by_reason[report.notes[0]].push_back(report.table);
  }
  std::vector<std::string> lines;
  for (const auto& [reason, tables] : by_reason) {
    const bool each = tables.size() > 1 && reason.starts_with("it ");
    lines.push_back(fmt::format("{}: skipped, as {}", Join(tables, ", "),
                                each ? "each" + reason.substr(2) : reason));
  }
  return lines;
}

std::string Summary(std::span<const SyncReport> reports, const std::string& lake, double seconds) {
  std::map<SyncOutcome, int64_t> counts;
  TableVersion total;
  for (const SyncReport& report : reports) {
    ++counts[report.outcome];
    if (!report.version) continue;
    total.rows += report.version->rows;
    total.bytes += report.version->bytes;
    total.files += report.version->files;
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [outcome, count] : counts) {
    parts.push_back(fmt::format("{} {}", FormatCount(count), WordsFor(outcome).done));
  }
  std::string line = fmt::format("{} in {}: {}", FormatCount(std::ssize(reports), "table"),
                                 FormatSeconds(seconds), Join(parts, ", "));
  // A table that failed keeps its rows, which its report does not count.
  if (counts.contains(SyncOutcome::kFailed)) return line;
  return fmt::format("{}; {} under {}", line, DescribeContents(total), ShortPath(lake));
}

std::string PlanText(const SyncReport& report, const LakePaths& lake) {
  std::string text =
      fmt::format("{} {}\n", Printable(report.table), WordsFor(report.outcome).planned);
  const auto add = [&](std::string_view label, const std::string& value) {
    text += fmt::format("  {:5}{}\n", label, Printable(value));
  };
  const TableLayout& layout = report.layout;
  if (!layout.columns.empty()) {
    for (const std::string& source : report.sources) add("from", ShortPath(source));
    std::string folder = ShortPath(lake.Published(report.table)) + "/";
    for (const size_t key : layout.partition_keys) folder += layout.columns[key].name + "=*/";
    add("to", folder);
    if (report.version) add("now", DescribeContents(*report.version));
    TextTable columns = {"column", "type", ""};
    for (size_t i = 0; i < layout.columns.size(); ++i) {
      columns.AddRow({layout.columns[i].name, layout.columns[i].type.SqlName(),
                      layout.IsPartitionKey(i) ? "partition key" : ""});
    }
    text += columns.Render("    ");
  }
  for (const std::string& note : report.notes) text += fmt::format("  - {}\n", Printable(note));
  return text;
}

Json ToJson(const SyncReport& report) {
  Json json = Json::Object({{"table", report.table}, {"outcome", WordsFor(report.outcome).done}});
  return json.AddContents(report.version)
      .Add("rows_added", report.rows_added)
      .Add("rows_removed", report.rows_removed)
      .Add("bad_rows", report.bad_rows)
      .Add("files_written", report.files_written)
      .Add("bytes_written", report.bytes_written)
      .Add("seconds", report.seconds)
      .Add("sources", report.sources)
      .Add("columns", report.layout.columns)
      .Add("partition_keys", PartitionKeyNames(report.layout))
      .Add("notes", report.notes)
      .Add("error", report.error);
}

}  // namespace tarn
