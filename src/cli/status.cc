#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "base/terminal_text.h"
#include "base/text.h"
#include "base/units.h"
#include "catalog/catalog.h"
#include "catalog/partition_keys.h"
#include "cli/commands.h"
#include "cli/delivery_status.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/program.h"
#include "cli/serve_notes.h"
#include "cli/status_age.h"
#include "cli/table_origin.h"
#include "cli/text_table.h"
#include "cli/view_status.h"

namespace tarn {
namespace {

using std::chrono::microseconds;

struct TableStatus {
  std::string name;
  std::optional<TableVersion> version;  // None if only tarn.toml knows the table.
  TableLayout layout;
  TableOrigin origin;
  TableHealth health;
  std::optional<microseconds> age;
  std::string_view state = "ok";
  std::string problem;
  std::optional<int64_t> lag;  // A stream's counts messages, and a slot's bytes.
  std::string lag_error;
  std::optional<ViewStatus> view;
};

void Judge(TableStatus& table, std::optional<microseconds> max_age) {
  if (table.health.synced_at) table.age = AgeOf(*table.health.synced_at);
  if (table.health.paused) {
    table.state = "paused";
    table.problem = "paused by a restore; `tarn sync --resume` continues it";
  } else if (table.health.failed_at) {
    table.state = "failed";
    // DuckDB's errors go on to quote the query.
    const std::string& error = table.health.error;
    table.problem = fmt::format("its last {} failed: {}", table.view ? "refresh" : "sync",
                                error.substr(0, error.find('\n')));
  } else if (!table.version) {
    table.state = "missing";
    table.problem = "tarn.toml names it, but it is not in the lake; run `tarn sync`";
  } else if (table.view) {
    if (table.view->behind.empty()) return;
    table.state = "behind";
    if (max_age && table.view->lag <= *max_age) return;
    table.problem = fmt::format("{} behind {}; `tarn view refresh` catches up",
                                FormatAge(table.view->lag), Join(table.view->behind, ", "));
  } else if (max_age && table.age && *table.age > *max_age) {
    table.state = "stale";
    table.problem = fmt::format("last synced {} ago, and the limit is {}", FormatAge(*table.age),
                                FormatAge(*max_age));
  }
}

void FindLag(TableStatus& table, const Catalog& catalog, const LagProbe& probe) {
  if (table.health.paused || !(table.origin.is_stream || table.origin.follows_log)) return;
  if (!probe) throw NeedsEngine();
  try {
    table.lag = probe(catalog, *table.version);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInterrupted) throw;
    // Whoever may read the lake need not have the source's password.
    table.lag_error = error.what();
  }
}

// A view and a table of bad rows follow their tables' syncs, so --every sets them no limit.
std::optional<microseconds> LimitOf(const Invocation& invocation, const TableStatus& table,
                                    const Block* block,
                                    const std::optional<std::string>& served_every) {
  const bool is_synced = !table.view && table.origin.rejects_of.empty();
  const auto limit = MaxAge(invocation, block, is_synced ? served_every : std::nullopt);
  // Each commit of a stream puts its views behind for a moment, which must raise no alarm.
  if (table.view && !limit && invocation.command == "serve") return std::chrono::minutes(1);
  return limit;
}

std::vector<TableStatus> Gather(const Invocation& invocation, const LagProbe& probe) {
  const Config& config = invocation.config;
  const bool expected = !config.tables.empty() || !config.views.empty() || !config.loads.empty() ||
                        invocation.command == "serve";
  const auto catalog =
      expected ? Catalog::OpenIfPresent(invocation.lake) : Catalog::Open(invocation.lake);
  std::vector<TableStatus> tables;
  if (catalog) {
    const SnapshotPin pin = catalog->Pin();
    const std::optional<TableVersion> named =
        invocation.arguments.empty() ? std::nullopt
                                     : catalog->FindTable(invocation.arguments[0], pin.snapshot);
    for (const TableVersion& version :
         named ? std::vector{*named} : catalog->TablesAndViews(pin.snapshot)) {
      tables.emplace_back(version.name, version, catalog->Layout(version),
                          TableOrigin::Of(version));
      if (version.is_view()) tables.back().view.emplace(*catalog, pin.snapshot, version);
    }
  }
  std::set<std::string> listed;
  for (const TableStatus& table : tables) listed.insert(Lowercase(table.name));
  std::map<std::string, const Block*> block_of;
  for (const auto* blocks : {&config.tables, &config.views}) {
    for (const Block& block : *blocks) {
      block_of.emplace(Lowercase(block.name), &block);
      if (listed.insert(Lowercase(block.name)).second) tables.emplace_back(block.name);
    }
  }
  const std::optional<std::string> served_every = ServedEvery(invocation);
  for (TableStatus& table : tables) {
    if (catalog) table.health = catalog->Health(table.name);
    // Bad rows are as fresh as the table that they come from.
    if (!table.origin.rejects_of.empty())
      table.health.synced_at = catalog->Health(table.origin.rejects_of).synced_at;
    AddNotedFailure(invocation.lake, table.name, table.health);
    const bool shown =
        invocation.arguments.empty() || EqualsIgnoringCase(invocation.arguments[0], table.name);
    if (catalog && shown) FindLag(table, *catalog, probe);
    Judge(table, LimitOf(invocation, table, block_of[Lowercase(table.name)], served_every));
  }
  return tables;
}

std::vector<TableStatus> Pick(const std::vector<TableStatus>& tables, const std::string& name,
                              bool is_delivery) {
  std::vector<std::string> names;
  for (const TableStatus& table : tables) {
    if (EqualsIgnoringCase(table.name, name)) return {table};
    names.push_back(table.name);
  }
  if (is_delivery) return {};
  throw Error(ErrorKind::kLake, fmt::format("the lake has no table '{}'", name))
      .WithHint(SuggestName(name, names, "tables"));
}

Json ToJson(const TableStatus& table) {
  const std::optional<TableVersion>& version = table.version;
  const std::chrono::duration<double> age = table.age.value_or(microseconds());
  const Json lag = table.lag ? Json(*table.lag) : nullptr;
  const Json lag_error = Json::TextOrNull(table.lag_error);
  return Json::Object({{"table", table.name}, {"state", table.state}})
      .Add("problem", Json::TextOrNull(table.problem))
      .AddContents(version)
      .Add("changed_at", version ? Json::Instant(version->time) : nullptr)
      .Add("synced_at", Json::Instant(table.health.synced_at))
      .Add("age_seconds", table.age ? Json(age.count()) : nullptr)
      .Add("failed_at", Json::Instant(table.health.failed_at))
      .Add("error", table.health.failed_at ? Json(table.health.error) : nullptr)
      .Add("slot_lag_bytes", table.origin.is_stream ? nullptr : lag)
      .Add("slot_error", table.origin.is_stream ? nullptr : lag_error)
      .Add("lag_messages", table.origin.is_stream ? lag : nullptr)
      .Add("lag_error", table.origin.is_stream ? lag_error : nullptr)
      .Add("columns", table.layout.columns)
      .Add("partition_keys", PartitionKeyNames(table.layout))
      .Add("view", table.view ? table.view->ToJson() : nullptr)
      .Add("definition", version ? Json::Parse(version->definition) : nullptr);
}

std::string LagText(const TableStatus& table) {
  if (!table.lag) return "";
  return table.origin.is_stream ? fmt::format(", {} behind", FormatCount(*table.lag, "message"))
                                : ", slot lag " + FormatSize(*table.lag);
}

std::string ToText(const std::vector<TableStatus>& tables) {
  TextTable grid = {"table", ">rows", ">size", ">files", "partitioned by", "synced", "state"};
  std::string views;
  std::string problems;
  for (const TableStatus& table : tables) {
    const auto version =
        table.version && table.version->is_plain_view() ? std::nullopt : table.version;
    if (table.view) views += Printable(table.name + " is " + table.view->ToText()) + "\n";
    const std::string lag = LagText(table);
    if (!table.lag_error.empty())
      problems += Printable(table.name + ": its lag is unknown: " + table.lag_error) + "\n";
    const std::vector<std::string> keys = PartitionKeyNames(table.layout);
    grid.AddRow({table.name, version ? FormatCount(version->rows) : "-",
                 version ? FormatSize(version->bytes) : "-",
                 version ? FormatCount(version->files) : "-", keys.empty() ? "-" : Join(keys, ", "),
                 table.age ? FormatAge(*table.age) + " ago" : "never",
                 std::string(table.state) + lag});
    if (!table.problem.empty()) problems += Printable(table.name + ": " + table.problem) + "\n";
  }
  return grid.Render() + (views.empty() ? "" : "\n") + views + (problems.empty() ? "" : "\n") +
         problems;
}

bool AreWell(const std::vector<TableStatus>& tables) {
  return std::ranges::all_of(tables,
                             [](const TableStatus& table) { return table.problem.empty(); });
}

Json Document(const Invocation& invocation, const std::vector<TableStatus>& tables,
              const DeliveryStatuses& deliveries, bool well) {
  std::vector<Json> entries;
  std::ranges::transform(tables, std::back_inserter(entries), ToJson);
  return Json::Object({{"lake", invocation.lake.root()},
                       {"ok", well},
                       {"tables", entries},
                       {"loads", deliveries.loads},
                       {"pushes", deliveries.pushes}});
}

}  // namespace

Json StatusDocument(const Invocation& invocation, const LagProbe& probe, bool rest_is_well) {
  const std::vector<TableStatus> tables = Gather(invocation, probe);
  const DeliveryStatuses deliveries = JudgeDeliveries(invocation);
  return Document(invocation, tables, deliveries,
                  AreWell(tables) && deliveries.well && rest_is_well);
}

int RunStatus(const Invocation& invocation) { return ShowStatus(invocation, nullptr); }

int ShowStatus(const Invocation& invocation, const LagProbe& probe) {
  std::vector<TableStatus> tables = Gather(invocation, probe);
  const DeliveryStatuses deliveries = JudgeDeliveries(invocation);
  if (!invocation.arguments.empty())
    tables = Pick(tables, invocation.arguments[0], !deliveries.text.empty());
  const bool well = AreWell(tables) && deliveries.well;
  const bool check = invocation.options.Flag("check") || invocation.options.Has("max_age");

  if (invocation.json) {
    Document(invocation, tables, deliveries, well).Write();
  } else if (!(check && well && invocation.quiet)) {  // cron mails whatever a job prints.
    if (!tables.empty() || deliveries.text.empty()) WriteResult(ToText(tables));
    WriteResult((tables.empty() || deliveries.text.empty() ? "" : "\n") + deliveries.text);
  }
  return check && !well ? kExitProblemFound : kExitDone;
}

}  // namespace tarn
