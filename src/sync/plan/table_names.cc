#include "sync/plan/table_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "connectors/registry.h"
#include "sync/plan/shards.h"

namespace tarn {

Picked PickNames(const std::string& pattern, const std::vector<std::string>& names) {
  Picked picked;
  for (const std::string& name : names) {
    if (EqualsIgnoringCase(pattern, name)) return {.names = {name}};
    if (MatchesWildcard(pattern, name)) picked.names.push_back(name);
  }
  // The default schema is left off a table's name.
  for (const std::string_view schema : {"public.", "main."}) {
    if (!picked.names.empty() || !pattern.starts_with(schema)) continue;
    std::vector<std::string> bare = names;
    std::erase_if(bare, [](auto& name) { return name.find('.') != std::string::npos; });
    return PickNames(pattern.substr(schema.size()), bare);
  }
  picked.by_wildcard = true;
  return picked;
}

Error NoSuchTable(const std::string& owner, const std::string& pattern,
                  const std::vector<std::string>& names) {
  Error error(ErrorKind::kUsage, fmt::format("{} has no table '{}'", owner, pattern));
  if (pattern.find(',') != std::string::npos)
    return std::move(error).WithHint("for several tables, give --table once for each");
  return std::move(error).WithHint(names.empty() ? "check its path or name"
                                                 : SuggestName(pattern, names, "tables"));
}

const SourceListings::Listing& SourceListings::ListingOf(const Target& target) {
  const auto listed = std::ranges::find(listings_, target.sources, &Listing::sources);
  if (listed != listings_.end()) return *listed;
  std::vector<std::string> names;
  std::map<std::string, std::string> skipped_as;
  const PasswordPlace password = known_.PasswordFor(target);
  for (const SourceSpec& spec : target.sources) {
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
  for (std::string& name : known_.SyncedFrom(target.sources)) {
    if (skipped_as.insert_or_assign(Lowercase(name), "").second) names.push_back(std::move(name));
  }
  return listings_.emplace_back(target.sources, std::move(names), std::move(skipped_as));
}

std::vector<SourceTable> SourceListings::Pick(const SyncRequest& request, const Target& target) {
  const auto& [sources, names, skipped_as] = ListingOf(target);
  std::vector<Picked> picks;
  if (request.tables.empty()) picks.push_back({.names = names, .by_wildcard = true});
  const bool is_files = SourceTraits::Of(sources.front().address).is_files();
  for (const std::string& pattern : request.tables) {
    // Files are one table, which a block of tarn.toml asks for by the name that it gives it.
    const std::string& wanted = is_files && pattern == request.as ? names.front() : pattern;
    if (picks.emplace_back(PickNames(wanted, names)).names.empty()) {
      // A URL as it was typed may hold a password.
      const bool is_path = sources.front().address.starts_with('/');
      const SourceSpec& named = (is_path ? request.sources : sources).front();
      throw NoSuchTable(fmt::format("'{}'", named.address), pattern, names);
    }
  }
  std::ranges::stable_sort(picks, {}, &Picked::by_wildcard);
  std::vector<SourceTable> found;
  std::set<std::string> seen;
  for (const Picked& picked : picks) {
    for (const std::string& name : picked.names) {
      if (!seen.insert(name).second) continue;
      const auto skipped = skipped_as.find(Lowercase(name));
      const bool is_skipped = picked.by_wildcard && skipped != skipped_as.end();
      found.push_back({.name = name, .skipped_as = is_skipped ? skipped->second : ""});
    }
  }
  return found;
}

}  // namespace tarn
