#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/credentials.h"
#include "connectors/stream.h"
#include "lake/parquet/compression.h"
#include "sync/definition.h"

namespace tarn {

enum class DatePart : uint8_t { kNone, kDate, kYear, kMonth, kHour };

// A column that names folders: one of the table's, or a part of the time in `of`.
struct PartitionKey {
  std::string name;
  DatePart part = DatePart::kNone;
  std::string of;

  bool operator==(const PartitionKey& other) const = default;
};

// Each --option is a setting of its own, with this before its name, so that others keep their
// values.
inline constexpr std::string_view kOptionPrefix = "option.";

// A table's Settings, understood.
struct TableOptions {
  std::string query;
  std::vector<std::string> columns;
  std::vector<std::string> exclude;
  std::map<std::string, std::string> types;
  std::string timezone;
  std::vector<PartitionKey> partition_by;
  std::vector<std::string> key;
  bool keep_deleted = false;
  std::optional<std::chrono::microseconds> retain;
  std::optional<double> max_delete_percent;
  std::string cursor;
  std::string lookback;  // Its unit depends on the cursor's type.
  bool cdc = false;
  bool keep_bad_rows = false;
  bool apply_row_security = false;
  std::string format;
  std::map<std::string, std::string> csv;
  std::string start;
  StreamOptions stream_options;
  Compression compression;
  PasswordPlace password;

  // Throws kUsage.
  static TableOptions Parse(const Settings& settings);

  // Whether the same source gives the same rows under both.
  bool ReadsAs(const TableOptions& other) const;
  // Whether `columns` and `exclude` let a column through.
  bool Picks(const std::string& column) const;
  // The --type of a column; empty if it has none.
  std::string TypeOf(const std::string& column) const;
};

// Whether its sources are streams.
bool IsStream(const Definition& definition);

// The table that holds another's bad rows: the columns row, column, reason and data, and then the
// constants. Its files have shards and positions as the other's do, and its checkpoint is empty.
inline std::string RejectsName(const std::string& table) { return table + "_rejects"; }

}  // namespace tarn
