#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/source.h"
#include "sync/plan/shards.h"

namespace tarn {

// How far one shard was read.
struct ShardCheckpoint {
  Shard shard;
  std::vector<SourceColumn> columns;
  std::vector<std::string> primary_key;
  bool reuses_keys = false;
  std::string meaning;                // A hash of TableReader::Meaning. Empty voids the ranges.
  std::vector<std::string> ranges;    // Pack entries: see stored_ranges.h.
  std::vector<std::string> contents;  // Likewise, of files whose rows are kept: see file_tracker.h.
  std::string cursor;                 // The greatest value of --cursor; empty if there is none yet.
  std::string log_position;           // For --cdc; LogProgress may know a later one.
  std::string stream_position;        // StreamReader::Finish
  std::vector<std::string> writers;   // FileReader::Writers
  int64_t unplaced = 0;  // At most this many rows changed by key since `ranges` were taken.

  bool operator==(const ShardCheckpoint& other) const = default;
};

// TableVersion::checkpoint. In JSON, "key" and "constants" are arrays of column names.
struct Checkpoint {
  std::vector<std::string> key;                   // Unique within a shard; empty if there is none.
  std::optional<int64_t> first_day;               // Set by --retain: earlier dates are left out.
  std::map<std::string, ShardCheckpoint> shards;  // By Shard::Id.

  bool operator==(const Checkpoint& other) const = default;

  std::vector<std::string> ConstantNames() const;

  static Checkpoint FromJson(std::string_view text);
  std::string ToJson() const;
};

}  // namespace tarn
