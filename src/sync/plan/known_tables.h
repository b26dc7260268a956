#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sync/plan/target.h"

namespace tarn {

// The tables that a lake had sources for when this was made. There need be no lake. Names ignore
// case.
class KnownTables {
 public:
  explicit KnownTables(Lake& lake);

  std::vector<std::string> Names() const;
  // Null if there is none.
  const Definition* Find(const std::string& name) const;
  bool IsView(const std::string& name) const;

  // Those that came under their own names from one of `sources`.
  std::vector<std::string> SyncedFrom(std::span<const SourceSpec> sources) const;

  // The place that `target` states, or else one that the lake remembers for the same source.
  PasswordPlace PasswordFor(const Target& target) const;

 private:
  struct Table {
    std::string name;
    Definition definition;
  };

  std::map<std::string, Table> tables_;             // By name in lower case.
  std::set<std::string> views_;                     // Likewise.
  std::map<std::string, PasswordPlace> passwords_;  // By address.
};

}  // namespace tarn
