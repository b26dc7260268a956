#pragma once

#include <string>
#include <vector>

#include "sync/definition.h"

namespace tarn {

// One database, and the constants that mark its rows.
struct Shard {
  SourceSpec spec;  // What it was found by.
  std::string address;
  Constants constants;  // Those of `spec` and of its pattern.

  bool operator==(const Shard& other) const = default;

  // DataFile::shard.
  std::string Id() const;
  // For messages: "region=jp, site=a".
  std::string Label() const;
  std::vector<std::string> ConstantNames() const;
};

// The shards that a canonical source stands for now, in order: itself, unless its path holds
// `{name}`. A pattern may match nothing.
std::vector<Shard> MatchShards(const SourceSpec& spec);
// The same, but throws kSource if there is none.
std::vector<Shard> ExpandShards(const SourceSpec& spec);

}  // namespace tarn
