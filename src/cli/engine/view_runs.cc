#include "cli/engine/view_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "catalog/catalog_writer.h"
#include "cli/output.h"
#include "sql/tokens.h"

namespace tarn {
namespace {

const char* NameOf(ViewOutcome outcome) {
  constexpr std::array kNames = {"created", "redefined", "refreshed", "unchanged", "failed"};
  return kNames.at(static_cast<size_t>(outcome));
}

// Adds a block after those that its SQL mentions.
void AddInOrder(const Config& config, const Block& block, std::set<const Block*>& seen,
                std::vector<const Block*>& ordered) {
  if (!seen.insert(&block).second) return;
  for (const Block& other : config.views) {
    if (Mentions(block, other.name)) AddInOrder(config, other, seen, ordered);
  }
  ordered.push_back(&block);
}

// Nullopt if the lake has the view as it is stated.
std::optional<ViewReport> Apply(Views& views, Lake& lake, const Config& config,
                                const Block& block) try {
  if (block.unusable) throw Error(*block.unusable);
  const std::optional<std::string> sql = block.options.Value("sql");
  if (!sql)
    throw Error(ErrorKind::kUsage, "it has no sql")
        .WithHint("add a line such as sql = \"SELECT 1\"");
  const ViewDefinition definition = DefinitionOf(std::string(Trim(*sql)), block.options);
  const auto known = lake.Exists() ? lake.catalog().Current(block.name) : std::nullopt;
  if (known && known->is_view() && !known->dropped() &&
      ViewRecord::Of(*known).definition == definition) {
    return std::nullopt;
  }
  return views.Define(block.name, definition, config.folder);
} catch (Error& error) {
  if (error.kind() == ErrorKind::kInterrupted) throw;
  error.AddContext(fmt::format("{}: view '{}'", block.where, block.name));
  return ViewReport{.name = block.name, .outcome = ViewOutcome::kFailed, .error = error};
}

std::vector<TableVersion> Relatives(Views& views, Lake& lake, const std::string& name) {
  const Catalog& catalog = lake.catalog();
  const TableVersion view = catalog.Table(name, catalog.Pin().snapshot);
  if (!view.is_view()) {
    throw Error(ErrorKind::kLake, fmt::format("'{}' is a table", view.name))
        .WithHint(fmt::format("`tarn sync --table {}` brings it up to date", ShellWord(view.name)));
  }
  std::vector<TableVersion> all = views.Reading(std::nullopt);
  std::set<std::string> wanted = {view.name};
  for (auto each = all.rbegin(); each != all.rend(); ++each) {
    if (!wanted.contains(each->name)) continue;
    for (const std::string& input : ViewRecord::Of(*each).inputs) wanted.insert(input);
  }
  for (const TableVersion& reader : views.Reading({{&view.name, 1}})) wanted.insert(reader.name);
  std::erase_if(all, [&](const TableVersion& each) { return !wanted.contains(each.name); });
  return all;
}

}  // namespace

ViewDefinition DefinitionOf(std::string sql, const Options& options) {
  ViewDefinition definition = {.sql = std::move(sql), .materialized = options.Flag("materialized")};
  if (options.Has("partition_by")) definition.partition_by = options.Names("partition_by");
  return definition;
}

bool Mentions(const Block& block, const std::string& name) {
  const std::string sql =
      block.options.Value("sql").value_or(block.options.Value("from").value_or(""));
  const std::string last_part = name.substr(name.rfind('.') + 1);
  return std::ranges::any_of(Tokenize(sql), [&](const Token& token) {
    return EqualsIgnoringCase(token.Value(), name) || EqualsIgnoringCase(token.Value(), last_part);
  });
}

std::vector<const Block*> WithViewsRead(const Config& config, const Block& block) {
  std::set<const Block*> seen;
  std::vector<const Block*> ordered;
  AddInOrder(config, block, seen, ordered);
  return ordered;
}

void ApplyViewBlocks(Views& views, Lake& lake, const Config& config,
                     std::optional<std::string> name, const ViewReporter& report) {
  std::set<const Block*> seen;
  std::vector<const Block*> ordered;
  for (const Block& block : config.views) {
    if (!name || EqualsIgnoringCase(*name, block.name)) AddInOrder(config, block, seen, ordered);
  }
  for (const Block* block : ordered) {
    if (const auto applied = Apply(views, lake, config, *block)) report(*applied);
  }
}

void RunViews(Views& views, Lake& lake, const Config& config, std::optional<std::string> name,
              const RefreshOptions& options, const ViewReporter& report) {
  std::map<std::string, ViewReport> applied;
  ApplyViewBlocks(views, lake, config, name, [&](const ViewReport& done) {
    applied[Lowercase(done.name)] = done;
    if (done.outcome != ViewOutcome::kUnchanged) report(done);
  });
  if (name && applied.contains(Lowercase(*name)) && applied[Lowercase(*name)].error) return;
  for (const TableVersion& view :
       name ? Relatives(views, lake, *name) : views.Reading(std::nullopt)) {
    const auto defined = applied.find(Lowercase(view.name));
    const bool is_new = defined != applied.end() && !defined->second.error;
    const bool was_told = is_new && defined->second.outcome != ViewOutcome::kUnchanged;
    RefreshOptions own = options;
    own.full = options.full && !was_told && (!name || EqualsIgnoringCase(*name, view.name));
    own.drifting = !is_new;
    views.Refresh({&view, 1}, own, [&](const ViewReport& done) {
      if (!was_told || done.outcome != ViewOutcome::kUnchanged) report(done);
    });
  }
}

void RefreshReaders(Views& views, std::span<const std::string> names, const ViewReporter& report) {
  views.Refresh(views.Reading(names), kAfterChange, report);
}

std::string Headline(const ViewReport& report) {
  const std::string line = fmt::format("{}: {}", report.name, NameOf(report.outcome));
  const TableVersion& version = *report.version;
  if (version.is_plain_view()) return line + ", a plain view";
  const std::string contents = DescribeContents(version);
  if (report.outcome == ViewOutcome::kUnchanged) return line + ", " + contents;
  const std::string time = FormatSeconds(report.seconds);
  if (report.outcome != ViewOutcome::kRefreshed) {
    const ViewRecord record = ViewRecord::Of(version);
    return fmt::format("{} in {}, {}; refreshes {}", line, time, contents, record.MethodText());
  }
  if (report.method == "full") {
    return fmt::format("{} in full in {}{}; now {}", line, time,
                       report.why_full.empty() ? "" : ", as " + report.why_full, contents);
  }
  return fmt::format("{} by {} in {}, +{} -{} rows; now {}", line, report.method, time,
                     FormatCount(version.rows_added.value_or(0)),
                     FormatCount(version.rows_removed.value_or(0)), contents);
}

void Tell(Job& job, const ViewReport& report, const std::string& prefix) {
  if (report.error) return job.CountFailure(report.name, *report.error);
  job.CountSuccess();
  job.Say(prefix + Headline(report));
}

ViewReporter Teller(Job& job, std::vector<Json>& entries) {
  return [&job, &entries](const ViewReport& report) {
    Tell(job, report);
    entries.push_back(ToJson(report));
  };
}

Json ToJson(const ViewReport& report) {
  const bool wrote =
      report.outcome != ViewOutcome::kUnchanged && report.outcome != ViewOutcome::kFailed;
  return Json::Object({{"view", report.name}, {"outcome", NameOf(report.outcome)}})
      .AddContents(report.version)
      .Add("method", Json::TextOrNull(report.method))
      .Add("why_full", Json::TextOrNull(report.why_full))
      .Add("rows_added", wrote ? report.version->rows_added.value_or(0) : 0)
      .Add("rows_removed", wrote ? report.version->rows_removed.value_or(0) : 0)
      .Add("seconds", report.seconds)
      .Add("error", report.error);
}

}  // namespace tarn
