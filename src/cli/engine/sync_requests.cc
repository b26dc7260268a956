#include "cli/engine/sync_requests.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "cli/command_table.h"
#include "cli/option_values.h"
#include "connectors/files/batch_log.h"
#include "connectors/files/standard_input.h"
#include "connectors/registry.h"

namespace tarn {
namespace {

using Names = std::vector<std::string>;

std::string BatchId(const Options& options) {
  std::string id = options.Value("batch_id").value_or("");
  const std::optional<std::string> number = options.Value("batch_number");
  if (!number) return id;
  if (!id.empty()) return files::NumberedId(id, ParseNumber(*number));
  throw Error(ErrorKind::kUsage, "--batch-number needs --batch-id")
      .WithHint("name the series of batches that it counts in");
}

SyncRequest MakeRequest(std::vector<SourceSpec> sources, const Options& options,
                        const std::string& base_folder) {
  const Constants constants = ParseConstants(options.Values("set"));
  for (SourceSpec& source : sources) source.constants.insert(constants.begin(), constants.end());
  SyncRequest request = {
      .sources = std::move(sources),
      .base_folder = base_folder,
      .tables = options.Values("table"),
      .as = options.Value("as"),
      .stream_flags = {.accept_gap = options.Flag("accept_gap"), .batch_id = BatchId(options)},
      .replace = options.Flag("replace"),
      .full = options.Flag("full"),
      .resume = options.Flag("resume"),
      .dry_run = options.Flag("dry_run")};
  for (const OptionSpec& option : FindCommand("sync").options) {
    if (option.scope != OptionScope::kRemembered || !options.Has(option.name)) continue;
    Names values = options.Values(option.name);
    if (option.kind == OptionKind::kSwitch) values = {values.back()};
    request.settings.emplace(option.name, std::move(values));
  }
  return request;
}

void RefuseWithoutSource(const Options& options) {
  for (const char* name : {"as", "set", "query"}) {
    if (!options.Has(name) || (std::string_view(name) == "query" && options.Has("table"))) continue;
    throw Error(ErrorKind::kUsage, fmt::format("--{} needs a source", name))
        .WithHint("name the database after `tarn sync`");
  }
}

// The lake's tables that tarn.toml has no block for.
Names OtherTables(const Invocation& invocation) {
  Names names;
  const auto catalog = Catalog::OpenIfPresent(invocation.lake);
  if (!catalog) return names;
  for (const TableVersion& table : catalog->Tables(catalog->Pin().snapshot)) {
    if (!table.is_view() && FindBlock(invocation.config.tables, table.name) == nullptr)
      names.push_back(table.name);
  }
  return names;
}

bool Matches(std::string_view pattern, const Names& names) {
  return std::ranges::any_of(names, [&](auto& name) { return MatchesWildcard(pattern, name); });
}

// Whether `stated` would sync a block's table under the block's name, given that they have one
// source.
bool NamesTheSame(const SyncRequest& stated, const SyncRequest& own, const std::string& name) {
  const bool has_query = stated.settings.contains("query");
  if (stated.as) {
    const Names tables = own.tables.empty() ? Names{name} : own.tables;
    return EqualsIgnoringCase(*stated.as, name) && (!has_query || own.tables.empty()) &&
           (stated.tables.empty() ||
            (!own.settings.contains("query") &&
             std::ranges::equal(stated.tables, tables, EqualsIgnoringCase)));
  }
  const auto picks = [&](const std::string& table) { return MatchesWildcard(table, name); };
  return !has_query && !own.settings.contains("query") && std::ranges::all_of(own.tables, picks) &&
         (stated.tables.empty() || std::ranges::any_of(stated.tables, picks));
}

// Whether a block has options for a table that `stated` would sync.
bool Governs(const Block& block, const Config& config, const SyncRequest& stated) try {
  if (stated.sources.size() != 1 || block.sources.size() != 1 || block.unusable) return false;
  const SyncRequest own = MakeRequest(block.sources, block.options, config.folder);
  const auto canonical = [](const SyncRequest& request) {
    return SourceSpec{.address = CanonicalAddress(request.sources[0].address, request.base_folder),
                      .constants = request.sources[0].constants};
  };
  return !own.settings.empty() && NamesTheSame(stated, own, block.name) &&
         canonical(own) == canonical(stated);
} catch (const Error&) {
  return false;  // The sync of whichever source is wrong reports it.
}

// Naming a source must not bring in a column that its block excludes.
SyncRequests WithGoverningBlocks(const SyncRequest& stated, const Invocation& invocation) {
  SyncRequests gathered;
  for (const Block& block : invocation.config.tables) {
    if (Governs(block, invocation.config, stated))
      gathered.requests.push_back(BlockRequest(block, invocation));
  }
  gathered.requests.push_back(stated);
  return gathered;
}

}  // namespace

bool IsBareSync(const Invocation& invocation) {
  return invocation.arguments.empty() && !invocation.options.Has("table");
}

SyncRequest BlockRequest(const Block& block, const Invocation& invocation) {
  if (block.unusable) throw Error(*block.unusable);
  const Options options = WithStatedOptions(block, invocation);
  SyncRequest request = MakeRequest(block.sources, options, invocation.config.folder);
  request.as = block.name;
  request.may_fail_alone = true;
  request.tables = block.options.Values("table");
  if (request.tables.empty() && options.Value("query").value_or("").empty()) {
    request.tables = {block.name};
  }
  return request;
}

SyncRequests GatherSyncRequests(const Invocation& invocation) {
  std::vector<SourceSpec> sources;
  for (const std::string& address : invocation.arguments) {
    if (address.empty()) throw Error(ErrorKind::kUsage, "the source's name is empty");
    sources.push_back({.address = address});
  }
  if (invocation.options.Flag("replace") &&
      (sources.size() != 1 || sources[0].address != files::kStandardInput)) {
    throw Error(ErrorKind::kUsage, "--replace applies only to standard input")
        .WithHint("leave it out; to read a source again, use --full");
  }
  SyncRequest stated = MakeRequest(sources, invocation.options, AbsolutePath("."));
  if (sources.empty()) RefuseWithoutSource(invocation.options);
  if (!sources.empty() || invocation.config.tables.empty())
    return WithGoverningBlocks(stated, invocation);

  SyncRequests gathered;
  const Names patterns = std::exchange(stated.tables, {});
  const Names others = OtherTables(invocation);
  Names known = others;
  for (const Block& block : invocation.config.tables) {
    known.push_back(block.name);
    const auto picks = [&](auto& pattern) { return MatchesWildcard(pattern, block.name); };
    if (patterns.empty() || std::ranges::any_of(patterns, picks)) {
      gathered.requests.push_back(BlockRequest(block, invocation));
    }
  }
  for (const std::string& pattern : patterns) {
    if (Matches(pattern, others)) stated.tables.push_back(pattern);
    if (Matches(pattern, known)) continue;
    throw Error(ErrorKind::kUsage,
                fmt::format("neither the lake nor tarn.toml has a table '{}'", pattern))
        .WithHint(SuggestName(pattern, known, "tables"));
  }
  // A table is synced by the first request that names it, so this one takes only the others.
  if (patterns.empty() ? !others.empty() : !stated.tables.empty()) {
    gathered.requests.push_back(stated);
  }
  gathered.and_remembered = patterns.empty() && !stated.dry_run;
  return gathered;
}

}  // namespace tarn
