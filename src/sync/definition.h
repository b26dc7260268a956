#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tarn {

// A shard's constant columns, by name.
using Constants = std::map<std::string, std::string>;

// A source as a user names it. Each `{name}` in a path stands for many shards.
struct SourceSpec {
  std::string address;
  Constants constants;  // --set

  bool operator==(const SourceSpec& other) const = default;
};

// The options that a lake remembers, by their names in tarn.toml: query, columns, exclude,
// partition_by, type, timezone, key, keep_deleted, retain, max_delete, bad_rows, compression,
// cursor, lookback, cdc, password_env and password_file.
// Values are as the user wrote them, one per use of the option; a list may also hold commas, and
// a flag is "true" or "false". An empty value clears a setting.
using Settings = std::map<std::string, std::vector<std::string>>;

// Where a table's rows come from: TableVersion::definition.
struct Definition {
  std::vector<SourceSpec> sources;  // Canonical.
  std::string table;                // Its name there; empty for a query.
  Settings settings;
  std::string rejects_of;  // Set, alone, in the table that holds another's bad rows.

  bool operator==(const Definition& other) const = default;

  static Definition FromJson(std::string_view text);
  std::string ToJson() const;
};

}  // namespace tarn
