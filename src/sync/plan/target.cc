#include "sync/plan/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "connectors/partitioned_source.h"
#include "connectors/registry.h"
#include "sync/plan/known_tables.h"
#include "sync/plan/named_columns.h"
#include "sync/plan/shards.h"
#include "sync/plan/stated_settings.h"
#include "sync/plan/table_names.h"
#include "sync/table_options.h"

namespace tarn {
namespace {

using Names = std::vector<std::string>;

// A stream has one table. A block of tarn.toml names it as the lake does.
Target FromStream(const SyncRequest& request, const StreamTraits& traits, Target target) {
  if (!request.as) target.name = traits.table;
  if (target.name.empty()) {
    throw Error(ErrorKind::kUsage, "these rows have no name in the lake")
        .WithHint("give them one with --as NAME");
  }
  for (const std::string& pattern : request.tables) {
    if (!MatchesWildcard(pattern, target.name) && !MatchesWildcard(pattern, traits.table))
      throw NoSuchTable("the stream", pattern, {target.name});
  }
  return target;
}

class TargetFinder {
 public:
  TargetFinder(Lake& lake, SourcePool& pool) : pool_(pool), known_(lake), listings_(pool, known_) {}

  void Add(const SyncRequest& request) {
    const TableOptions options = TableOptions::Parse(request.settings);
    Target common = {.name = request.as.value_or(""),
                     .settings = request.settings,
                     .stream_flags = request.stream_flags,
                     .replace = request.replace,
                     .crew = request.crew,
                     .full = request.full,
                     .resume = request.resume,
                     .dry_run = request.dry_run};
    for (const SourceSpec& spec : request.sources) {
      common.sources.push_back({.address = CanonicalAddress(spec.address, request.base_folder),
                                .constants = spec.constants});
    }
    SetPasswordPlace(options.password, request.base_folder, common.settings);
    SplitOptions(request.base_folder, common);
    std::vector<Target> found;
    try {
      found = request.sources.empty() ? FromLake(request, common)
                                      : FromSource(request, options, common);
      std::erase_if(found,
                    [&](const Target& target) { return taken_.contains(Lowercase(target.name)); });
      for (Target& target : found) {
        if (known_.Find(target.name) == nullptr)
          SetPasswordPlace(known_.PasswordFor(common), "", target.settings);
      }
      MarkStreams(found, request);
      CheckColumnNames(found, options);
    } catch (const Error& error) {
      // A block of tarn.toml fails alone.
      const bool stops_all = error.kind() == ErrorKind::kUsage && !request.may_fail_alone;
      if (stops_all || error.kind() == ErrorKind::kInterrupted) throw;
      if (found.empty()) found = Unreachable(request, common);
      for (Target& target : found) target.error = error;
    }
    for (Target& target : found) {
      if (known_.IsView(target.name)) {
        target.error = Error(ErrorKind::kLake, fmt::format("'{}' is a view", target.name))
                           .WithHint("drop it, or give the table another name with --as");
      }
      if (taken_.insert(Lowercase(target.name)).second) targets_.push_back(std::move(target));
    }
  }

  std::vector<Target> Take() { return std::move(targets_); }

 private:
  // Options for streams pass over the other tables, unless there are only those.
  void MarkStreams(std::vector<Target>& targets, const SyncRequest& request) const {
    for (Target& target : targets) {
      const Definition* recorded = known_.Find(target.name);
      target.is_stream =
          target.sources.empty() ? IsStream(*recorded) : IsStream({.sources = target.sources});
      if (target.is_stream) continue;
      std::erase_if(target.settings, [](auto& setting) {
        return setting.first == "start" || setting.first.starts_with(kOptionPrefix);
      });
    }
    const bool is_stated = request.settings.contains("start") ||
                           request.settings.contains("option") || request.stream_flags.accept_gap ||
                           !request.stream_flags.batch_id.empty();
    if (!is_stated || request.may_fail_alone || targets.empty() ||
        std::ranges::any_of(targets, &Target::is_stream))
      return;
    throw Error(ErrorKind::kUsage,
                "--option, --start, --accept-gap and --batch-id apply only to streams")
        .WithHint("leave them out");
  }

  std::vector<Target> FromLake(const SyncRequest& request, const Target& common) const {
    const Names names = known_.Names();
    std::vector<Target> found;
    for (const std::string& pattern : request.tables) {
      const Picked picked = PickNames(pattern, names);
      if (picked.names.empty()) throw NoSuchTable("the lake", pattern, names);
      for (const std::string& name : picked.names) found.emplace_back(common).name = name;
    }
    if (request.tables.empty()) {
      for (const std::string& name : names) found.emplace_back(common).name = name;
    }
    return found;
  }

  std::vector<Target> FromSource(const SyncRequest& request, const TableOptions& options,
                                 const Target& common) {
    if (const auto traits = StreamTraitsOf(common.sources.front().address))
      return {FromStream(request, *traits, common)};
    if ((!options.format.empty() || !options.csv.empty()) &&
        !SourceTraits::Of(common.sources.front().address).is_files()) {
      throw Error(ErrorKind::kUsage, "--format and --csv are for files, and this names a database")
          .WithHint("a file with an unusual ending needs a wildcard, as in 'export.dat*'");
    }
    if (!options.query.empty() && !request.as) {
      throw Error(ErrorKind::kUsage, "a query has no name in the lake")
          .WithHint("give it one with --as NAME");
    }
    if (!options.query.empty() && !request.tables.empty()) {
      throw Error(ErrorKind::kUsage, "--query and --table exclude each other")
          .WithHint("name the table in the query");
    }
    // The first shard shows early, before there is a lake, whether the source can be opened.
    const std::shared_ptr<Source> first = pool_.Open(
        ExpandShards(common.sources.front()).front().address, known_.PasswordFor(common));
    if (!options.query.empty() ||
        (request.as && request.tables.empty() && known_.Find(*request.as) != nullptr))
      return {common};

    std::vector<Target> found;
    for (const SourceTable& table : listings_.Pick(request, common)) {
      Target& target = found.emplace_back(common);
      target.table = target.name = table.name;
      target.skipped_as = table.skipped_as;
    }
    if (request.as) {
      std::erase_if(found, [](const Target& target) { return !target.skipped_as.empty(); });
      if (found.size() != 1) {
        throw Error(ErrorKind::kUsage, fmt::format("--as names one table, not {}", found.size()))
            .WithHint("pick one with --table");
      }
      found[0].name = *request.as;
    }
    if (auto* const partitioned = dynamic_cast<PartitionedSource*>(first.get())) {
      for (Target& target : found) KeepPartitions(*partitioned, options, target);
    }
    return found;
  }

  void KeepPartitions(PartitionedSource& source, const TableOptions& options,
                      Target& target) const {
    if (known_.Find(target.name) != nullptr || target.settings.contains("partition_by")) return;
    for (const std::string& key : source.PartitionKeys(*target.table)) {
      if (options.Picks(key)) target.settings["partition_by"].push_back(QuoteName(key));
    }
  }

  // The tables to blame for a source that cannot be read, so that their status shows it.
  std::vector<Target> Unreachable(const SyncRequest& request, const Target& common) const {
    if (request.as) return {common};
    std::vector<Target> found;
    for (const std::string& name : known_.SyncedFrom(common.sources)) {
      const auto picks = [&](const std::string& pattern) { return MatchesWildcard(pattern, name); };
      if (request.tables.empty() || std::ranges::any_of(request.tables, picks))
        found.emplace_back(common).name = name;
    }
    if (found.empty()) found.push_back(common);
    return found;
  }

  // A name that a table has been synced with was checked then.
  void CheckColumnNames(std::span<const Target> targets, const TableOptions& options) {
    NamedColumns named(options);
    std::vector<Definition> definitions;
    for (const Target& target : targets) {
      if (named.AllFound()) return;
      if (!target.skipped_as.empty() || target.is_stream) continue;
      const Definition* recorded = known_.Find(target.name);
      Definition& definition =
          definitions.emplace_back(recorded != nullptr ? *recorded : Definition());
      named.Accept(TableOptions::Parse(definition.settings));
      if (!target.sources.empty()) definition.sources = target.sources;
      SetPasswordPlace(TableOptions::Parse(target.settings).password, "", definition.settings);
      if (target.table) definition.table = *target.table;
      for (const char* name : {"query", "format", "csv"}) {
        if (target.settings.contains(name)) definition.settings[name] = target.settings.at(name);
      }
    }
    if (!definitions.empty()) named.Check(pool_, definitions);
  }

  SourcePool& pool_;
  const KnownTables known_;
  SourceListings listings_;
  std::set<std::string> taken_;
  std::vector<Target> targets_;
};

}  // namespace

std::vector<Target> FindTargets(Lake& lake, SourcePool& pool, std::span<const SyncRequest> requests,
                                bool and_remembered) {
  TargetFinder finder(lake, pool);
  for (const SyncRequest& request : requests) finder.Add(request);
  if (and_remembered) finder.Add({});
  std::vector<Target> targets = finder.Take();
  if (targets.empty()) {
    const bool has_source =
        std::ranges::any_of(requests, [](auto& request) { return !request.sources.empty(); });
    throw Error(ErrorKind::kUsage, "there is nothing to sync")
        .WithHint(has_source
                      ? "the source has no tables; check its path"
                      : "name a database, as in `tarn sync app.db`, or the lake with --lake");
  }
  return targets;
}

}  // namespace tarn
