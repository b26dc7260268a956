#include <fmt/format.h>

#include "base/terminal_text.h"
#include "base/units.h"
#include "catalog/catalog.h"
#include "cli/engine/commands.h"
#include "cli/engine/job.h"
#include "cli/output.h"
#include "verify/verify.h"
#include "view/upkeep.h"

namespace tarn {
namespace {

const char* NameOf(RowDifference::Side side) {
  return side == RowDifference::Side::kSource ? "source" : "lake";
}

const char* NameOf(FileProblem::Kind kind) {
  if (kind == FileProblem::Kind::kDamaged) return "damaged";
  return kind == FileProblem::Kind::kMissing ? "missing" : "foreign";
}

std::string ToText(const VerifyReport& report) {
  constexpr size_t kMostFilesShown = 20;
  std::string text;
  const auto add = [&](const std::string& line) { text += Printable(line) + "\n"; };
  if (report.Equal()) {
    add(fmt::format("{}: equal, {} in {}, checked in {}", report.table,
                    FormatCount(report.lake_rows, "row"), FormatCount(report.files, "file"),
                    FormatSeconds(report.seconds)));
  } else {
    add(fmt::format("{}: DIFFERENT, {} only in the source and {} only in the lake", report.table,
                    FormatCount(report.only_in_source, "row"), FormatCount(report.only_in_lake)));
  }
  for (const std::string& problem : report.problems) add("  " + problem);
  for (const RowDifference& sample : report.samples) {
    add(fmt::format("  only in the {:7} {}", NameOf(sample.only_in) + std::string(":"),
                    sample.row));
  }
  for (size_t i = 0; i < std::min(report.file_problems.size(), kMostFilesShown); ++i) {
    const FileProblem& file = report.file_problems[i];
    add(fmt::format("  {} file: {}", NameOf(file.kind), ShortPath(file.path)));
  }
  if (report.file_problems.size() > kMostFilesShown) {
    add(fmt::format("  and {} more files", report.file_problems.size() - kMostFilesShown));
  }
  if (report.kept_rows > 0) {
    add(fmt::format("  - The lake keeps {} that left the source.",
                    FormatCount(report.kept_rows, "row")));
  }
  for (const std::string& note : report.notes) add("  - " + note);
  return text;
}

Json ToJson(const VerifyReport& report) {
  std::vector<Json> samples;
  samples.reserve(report.samples.size());
  for (const RowDifference& sample : report.samples) {
    samples.push_back(Json::Object({{"only_in", NameOf(sample.only_in)}, {"row", sample.row}}));
  }
  std::vector<Json> files;
  files.reserve(report.file_problems.size());
  for (const FileProblem& file : report.file_problems) {
    files.push_back(Json::Object({{"kind", NameOf(file.kind)}, {"path", file.path}}));
  }
  return Json::Object({{"table", report.table},
                       {"equal", report.Equal()},
                       {"source_rows", report.source_rows},
                       {"lake_rows", report.lake_rows},
                       {"only_in_source", report.only_in_source},
                       {"only_in_lake", report.only_in_lake},
                       {"kept_rows", report.kept_rows},
                       {"files", report.files},
                       {"samples", samples},
                       {"file_problems", files},
                       {"problems", report.problems},
                       {"notes", report.notes},
                       {"seconds", report.seconds}});
}

std::vector<std::string> TablesToVerify(const Invocation& invocation) {
  const auto catalog = Catalog::Open(invocation.lake);
  const int64_t latest = catalog->Pin().snapshot;
  if (!invocation.arguments.empty()) return {catalog->Table(invocation.arguments[0], latest).name};
  std::vector<std::string> names;
  for (const TableVersion& table : catalog->Tables(latest)) names.push_back(table.name);
  return names;
}

}  // namespace

int RunVerify(const Invocation& invocation) {
  const std::vector<std::string> tables = TablesToVerify(invocation);
  Job job(invocation);
  bool equal = true;
  const auto catalog = Catalog::Open(invocation.lake);
  VerifiedSources sources;
  job.ForEachTable(tables, [&](const std::string& table) {
    const bool is_view = catalog->Table(table, catalog->Pin().snapshot).is_view();
    const VerifyReport report =
        is_view ? VerifyView(job.lake(), table) : VerifyTable(job.lake(), table, sources);
    equal = equal && report.Equal();
    if (!invocation.json && !(invocation.quiet && report.Equal())) job.Show(ToText(report));
    return ToJson(report);
  });
  if (tables.empty()) job.Say("The lake has no tables.");
  if (equal) return job.ExitCode();
  job.Say(
      "hint: if the source has changed since the last sync, run `tarn sync`; "
      "`tarn sync --full` writes a table afresh");
  return kExitProblemFound;
}

}  // namespace tarn
