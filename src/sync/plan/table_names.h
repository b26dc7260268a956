#pragma once

#include <map>
#include <string>
#include <vector>

#include "sync/plan/known_tables.h"

// Which tables --table means, among a source's or the lake's.
namespace tarn {

struct Picked {
  std::vector<std::string> names;
  bool by_wildcard = false;
};

// A name that is spelled out wins over its reading as a wildcard.
Picked PickNames(const std::string& pattern, const std::vector<std::string>& names);

// For a pattern that picks none of the `names` that `owner` has.
Error NoSuchTable(const std::string& owner, const std::string& pattern,
                  const std::vector<std::string>& names);

// Lists each source's tables once, though thousands of blocks of tarn.toml may ask.
class SourceListings {
 public:
  // Both must outlive it.
  SourceListings(SourcePool& pool, const KnownTables& known) : pool_(pool), known_(known) {}

  // The tables of the sources of `target` that `request` picks, each once. Only one that a wildcard
  // picked can have a `skipped_as`. Throws kUsage for a pattern that picks none.
  std::vector<SourceTable> Pick(const SyncRequest& request, const Target& target);

 private:
  // The tables of some sources, together.
  struct Listing {
    std::vector<SourceSpec> sources;
    std::vector<std::string> names;
    std::map<std::string, std::string> skipped_as;  // By name in lower case.
  };

  const Listing& ListingOf(const Target& target);

  SourcePool& pool_;
  const KnownTables& known_;
  std::vector<Listing> listings_;
};

}  // namespace tarn
