#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "catalog/catalog.h"
#include "lake/lake.h"
#include "sync/source_pool.h"
#include "sync/state/checkpoint.h"

// A lake has one log in each database that it follows, which all its tables from there share. The
// log is kept from the earliest position that the catalog holds of a table that is not paused.
namespace tarn {

// Keeps other runs from trimming a log in which a table has a place that the catalog lacks so far.
File HoldLog(Lake& lake, const std::string& address);

// Trims each log that `pool` has opened, and removes one that no table needs. A log that is held is
// left to its holder. If one fails, it throws after trying the others.
void TrimLogs(Lake& lake, SourcePool& pool);

// Gives up the place in their logs of the shards that `leaves` picks. It comes before the commit
// that forgets them, so that a kill cannot leave a log that nothing knows of. A database that
// cannot be reached gets a note.
void LeaveLogs(Lake& lake, SourcePool& pool, const TableVersion& table,
               const std::function<bool(const ShardCheckpoint&)>& leaves,
               std::vector<std::string>& notes);

// Asks databases for their ChangeLog::Lag, each once, and streams for their StreamLag.
class LogLags {
 public:
  explicit LogLags(const Resources& resources) : resources_(resources), pool_(resources) {}

  // The greatest among a table's shards. Nullopt if it follows no log. Throws if one cannot be
  // reached or is gone.
  std::optional<int64_t> Of(const Catalog& catalog, const TableVersion& table);

 private:
  Resources resources_;
  SourcePool pool_;
  std::map<std::string, std::shared_future<int64_t>> lags_;  // By address.
};

}  // namespace tarn
