#include "sync/plan/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "catalog/catalog_writer.h"
#include "connectors/partitioned_source.h"
#include "connectors/registry.h"
#include "connectors/url.h"
#include "sync/plan/named_columns.h"
#include "sync/plan/shards.h"
#include "sync/table_options.h"

namespace tarn {
namespace {

using Names = std::vector<std::string>;

struct LakeTable {
  std::string name;
  Definition definition;
};

// The names that one --table picks. One that is spelled out wins over its reading as a wildcard.
struct Picked {
  Names names;
  bool by_wildcard = false;
};

Picked Pick(const std::string& pattern, const Names& names) {
  Picked picked;
  for (const std::string& name : names) {
    if (EqualsIgnoringCase(pattern, name)) return {.names = {name}};
    if (MatchesWildcard(pattern, name)) picked.names.push_back(name);
  }
  // The default schema is left off a table's name.
  for (const std::string_view schema : {"public.", "main."}) {
    if (!picked.names.empty() || !pattern.starts_with(schema)) continue;
    Names bare = names;
    std::erase_if(bare, [](auto& name) { return name.find('.') != std::string::npos; });
    return Pick(pattern.substr(schema.size()), bare);
  }
  picked.by_wildcard = true;
  return picked;
}

Error NoSuchTable(const std::string& owner, const std::string& pattern, const Names& names) {
  return Error(ErrorKind::kUsage, fmt::format("{} has no table '{}'", owner, pattern))
      .WithHint(names.empty() ? "check its path or name" : SuggestName(pattern, names, "tables"));
}

// The tables of some sources, together.
struct Listing {
  std::vector<SourceSpec> sources;
  Names names;
  std::map<std::string, std::string> skipped_as;  // By name in lower case.
};

bool StatesPassword(const Settings& settings) {
  return settings.contains("password_env") || settings.contains("password_file");
}

// Naming one place of a password clears the other, and a file is remembered by its whole path.
void SetPasswordPlace(const PasswordPlace& place, const std::string& base_folder,
                      Settings& settings) {
  if (place.empty()) return;
  const bool whole = place.file.empty() || place.file.starts_with('/');
  settings["password_env"] = {place.variable};
  settings["password_file"] = {whole ? place.file
                                     : AbsolutePath(JoinPath(base_folder, place.file))};
}

// Makes each --option a setting of its own, unless it is a secret.
void SplitOptions(const std::string& base_folder, Target& target) {
  auto stated = target.settings.extract("option");
  for (const std::string& pair : stated ? stated.mapped() : Names()) {
    const size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw Error(ErrorKind::kUsage, "--option needs NAME=VALUE")
          .WithHint("write it as in --option security.protocol=SSL; NAME= clears one");
    }
    const std::string name(Trim(pair.substr(0, equals)));
    std::string value = pair.substr(equals + 1);
    const bool is_file = name.ends_with(".location") && PathExists(JoinPath(base_folder, value));
    if (is_file && !value.empty() && !value.starts_with('/'))
      value = AbsolutePath(JoinPath(base_folder, value));
    if (IsSecretName(name)) {
      target.secret_options[name] = value;
    } else {
      target.settings[std::string(kOptionPrefix) + name] = {value};
    }
  }
}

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
  TargetFinder(Lake& lake, SourcePool& pool) : pool_(pool) {
    if (!lake.Exists()) return;
    const CatalogWriter& catalog = lake.catalog();
    for (const TableVersion& table : catalog.TablesAndViews(catalog.Pin().snapshot)) {
      if (table.is_view()) views_.insert(Lowercase(table.name));
      Definition definition = Definition::FromJson(table.definition);
      if (definition.sources.empty()) continue;
      known_[Lowercase(table.name)] = {.name = table.name, .definition = std::move(definition)};
    }
    for (const auto& [key, table] : known_) {
      if (!StatesPassword(table.definition.settings)) continue;
      const PasswordPlace place = TableOptions::Parse(table.definition.settings).password;
      if (place.empty()) continue;
      for (const SourceSpec& spec : table.definition.sources)
        passwords_.emplace(spec.address, place);
    }
  }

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
        if (Recorded(target.name) == nullptr)
          SetPasswordPlace(PasswordFor(common), "", target.settings);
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
      if (views_.contains(Lowercase(target.name))) {
        target.error = Error(ErrorKind::kLake, fmt::format("'{}' is a view", target.name))
                           .WithHint("drop it, or give the table another name with --as");
      }
      if (taken_.insert(Lowercase(target.name)).second) targets_.push_back(std::move(target));
    }
  }

  std::vector<Target> Take() { return std::move(targets_); }

 private:
  const Definition* Recorded(const std::string& name) const {
    const auto found = known_.find(Lowercase(name));
    return found == known_.end() ? nullptr : &found->second.definition;
  }

  // Options for streams pass over the other tables, unless there are only those.
  void MarkStreams(std::vector<Target>& targets, const SyncRequest& request) const {
    for (Target& target : targets) {
      const Definition* recorded = Recorded(target.name);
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

  // The place that is stated, or else one that the lake remembers for the same source.
  PasswordPlace PasswordFor(const Target& common) const {
    if (StatesPassword(common.settings)) return TableOptions::Parse(common.settings).password;
    if (common.sources.empty()) return {};
    const auto found = passwords_.find(common.sources.front().address);
    return found == passwords_.end() ? PasswordPlace() : found->second;
  }

  // The lake's tables that came under their own names from one of the sources.
  Names SyncedBefore(const Target& common) const {
    Names names;
    for (const auto& [key, table] : known_) {
      const bool shares_source = std::ranges::any_of(common.sources, [&](const SourceSpec& spec) {
        return std::ranges::count(table.definition.sources, spec) > 0;
      });
      if (shares_source && EqualsIgnoringCase(table.definition.table, table.name))
        names.push_back(table.name);
    }
    return names;
  }

  std::vector<Target> FromLake(const SyncRequest& request, const Target& common) const {
    Names names;
    for (const auto& [key, table] : known_) names.push_back(table.name);
    std::vector<Target> found;
    for (const std::string& pattern : request.tables) {
      const Picked picked = Pick(pattern, names);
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
    const std::shared_ptr<Source> first =
        pool_.Open(ExpandShards(common.sources.front()).front().address, PasswordFor(common));
    if (!options.query.empty() ||
        (request.as && request.tables.empty() && Recorded(*request.as) != nullptr))
      return {common};

    std::vector<Target> found = PickTables(request, common);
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
    if (Recorded(target.name) != nullptr || target.settings.contains("partition_by")) return;
    for (const std::string& key : source.PartitionKeys(*target.table)) {
      if (options.Picks(key)) target.settings["partition_by"].push_back(QuoteName(key));
    }
  }

  // Each block of tarn.toml asks, and thousands may have one source.
  const Listing& ListingOf(const Target& common) {
    const auto listed = std::ranges::find(listings_, common.sources, &Listing::sources);
    if (listed != listings_.end()) return *listed;
    Names names;
    std::map<std::string, std::string> skipped_as;
    const PasswordPlace password = PasswordFor(common);
    for (const SourceSpec& spec : common.sources) {
      if (const SourceTraits traits = SourceTraits::Of(spec.address); traits.is_files()) {
        if (names.empty()) names = {traits.table};
        continue;
      }
      for (const Shard& shard : ExpandShards(spec)) {
        for (SourceTable& table : pool_.Open(shard.address, password)->ListTables()) {
          if (skipped_as.emplace(Lowercase(table.name), table.skipped_as).second)
            names.push_back(std::move(table.name));
        }
      }
    }
    // A table that has left the source must fail, not go stale unseen; a view stays synced.
    for (std::string& name : SyncedBefore(common)) {
      if (skipped_as.insert_or_assign(Lowercase(name), "").second) names.push_back(std::move(name));
    }
    return listings_.emplace_back(common.sources, std::move(names), std::move(skipped_as));
  }

  std::vector<Target> PickTables(const SyncRequest& request, const Target& common) {
    const auto& [sources, names, skipped_as] = ListingOf(common);
    std::vector<Picked> picks;
    if (request.tables.empty()) picks.push_back({.names = names, .by_wildcard = true});
    for (const std::string& pattern : request.tables) {
      if (picks.emplace_back(Pick(pattern, names)).names.empty()) {
        // A URL as it was typed may hold a password.
        const bool is_path = common.sources.front().address.starts_with('/');
        const SourceSpec& named = (is_path ? request.sources : common.sources).front();
        throw NoSuchTable(fmt::format("'{}'", named.address), pattern, names);
      }
    }
    std::ranges::stable_sort(picks, {}, &Picked::by_wildcard);
    std::vector<Target> found;
    std::set<std::string> seen;
    for (const Picked& picked : picks) {
      for (const std::string& name : picked.names) {
        if (!seen.insert(name).second) continue;
        Target& target = found.emplace_back(common);
        target.table = target.name = name;
        const auto skipped = skipped_as.find(Lowercase(name));
        if (picked.by_wildcard && skipped != skipped_as.end()) target.skipped_as = skipped->second;
      }
    }
    return found;
  }

  // The tables to blame for a source that cannot be read, so that their status shows it.
  std::vector<Target> Unreachable(const SyncRequest& request, const Target& common) const {
    if (request.as) return {common};
    std::vector<Target> found;
    for (const std::string& name : SyncedBefore(common)) {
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
      const Definition* recorded = Recorded(target.name);
      Definition& definition =
          definitions.emplace_back(recorded != nullptr ? *recorded : Definition());
      named.Accept(TableOptions::Parse(definition.settings));
      if (!target.sources.empty()) definition.sources = target.sources;
      SetPasswordPlace(TableOptions::Parse(target.settings).password, "", definition.settings);
      if (target.table) definition.table = *target.table;
      if (!options.query.empty()) definition.settings["query"] = {options.query};
    }
    if (!definitions.empty()) named.Check(pool_, definitions);
  }

  SourcePool& pool_;
  std::map<std::string, LakeTable> known_;          // By name in lower case.
  std::map<std::string, PasswordPlace> passwords_;  // Those remembered, by address.
  std::vector<Listing> listings_;
  std::set<std::string> views_;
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
