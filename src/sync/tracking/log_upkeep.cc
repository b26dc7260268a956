#include "sync/tracking/log_upkeep.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <map>
#include <set>

#include "catalog/catalog_writer.h"
#include "sync/state/log_progress.h"
#include "sync/stream/stream_pool.h"
#include "sync/table_options.h"

namespace tarn {
namespace {

using ShardFilter = std::function<bool(const TableVersion&, const ShardCheckpoint&)>;

// By address.
std::map<std::string, std::vector<std::string>> DurablePositions(const Catalog& catalog,
                                                                 const ShardFilter& counts) {
  std::map<std::string, std::vector<std::string>> positions;
  for (const TableVersion& table : catalog.Tables(catalog.Pin().snapshot)) {
    const TableHealth health = catalog.Health(table.name);
    if (health.paused) continue;
    const LogProgress progress = LogProgress::FromJson(health.log_progress);
    for (const auto& [id, shard] : Checkpoint::FromJson(table.checkpoint).shards) {
      if (!shard.log_position.empty() && counts(table, shard))
        positions[shard.shard.address].push_back(progress.PositionOf(shard));
    }
  }
  return positions;
}

std::set<std::string> FollowedAddresses(const TableVersion& table,
                                        const std::function<bool(const ShardCheckpoint&)>& picks) {
  std::set<std::string> addresses;
  for (const auto& [id, shard] : Checkpoint::FromJson(table.checkpoint).shards) {
    if (!shard.log_position.empty() && picks(shard)) addresses.insert(shard.shard.address);
  }
  return addresses;
}

PasswordPlace PasswordOf(const TableVersion& table) {
  return TableOptions::Parse(Definition::FromJson(table.definition).settings).password;
}

// No table's lock starts with a dot.
File OpenLogLock(Lake& lake, const std::string& address) {
  return File::Open(JoinPath(lake.paths().Locks(), "." + LogName(lake.catalog().Uuid(), address)),
                    O_RDWR | O_CREAT);
}

}  // namespace

File HoldLog(Lake& lake, const std::string& address) {
  File lock = OpenLogLock(lake, address);
  lock.LockShared(0, 1);
  return lock;
}

void TrimLogs(Lake& lake, SourcePool& pool) {
  // No table can join a log that is locked, so the positions are read after that.
  std::map<std::string, File> locks;
  for (const auto& [address, log] : pool.logs()) {
    File lock = OpenLogLock(lake, address);
    if (lock.TryLockExclusive(0, 1)) locks.emplace(address, std::move(lock));
  }
  if (locks.empty()) return;
  auto positions = DurablePositions(lake.catalog(), [](auto&, auto&) { return true; });
  std::exception_ptr failure;
  for (const auto& [address, log] : pool.logs()) {
    try {
      if (const auto lock = locks.extract(address)) log->KeepOnly(positions[address]);
    } catch (Error& error) {
      error.AddContext(fmt::format("advancing the log of '{}'", address));
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void LeaveLogs(Lake& lake, SourcePool& pool, const TableVersion& table,
               const std::function<bool(const ShardCheckpoint&)>& leaves,
               std::vector<std::string>& notes) {
  const std::set<std::string> addresses = FollowedAddresses(table, leaves);
  if (addresses.empty()) return;
  auto positions = DurablePositions(lake.catalog(), [&](auto& other, auto& shard) {
    return other.name != table.name || !leaves(shard);
  });
  for (const std::string& address : addresses) {
    const std::string name = LogName(lake.catalog().Uuid(), address);
    try {
      pool.Log(address, PasswordOf(table), lake.catalog().Uuid()).KeepOnly(positions[address]);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted) throw;
      if (!positions[address].empty()) continue;  // The next sync of another table sees to it.
      notes.push_back(fmt::format(
          "the replication slot and publication {} stay on '{}' until you drop them, and the slot "
          "will fill its disk: {}",
          name, address, error.what()));
    }
  }
}

std::optional<int64_t> LogLags::Of(const Catalog& catalog, const TableVersion& table) {
  if (IsStream(Definition::FromJson(table.definition))) return StreamLag(table, resources_);
  std::optional<int64_t> greatest;
  for (const std::string& address : FollowedAddresses(table, [](auto&) { return true; })) {
    const auto ask = [&] { return pool_.Log(address, PasswordOf(table), catalog.Uuid()).Lag(); };
    if (!lags_.contains(address)) lags_[address] = std::async(std::launch::deferred, ask);
    greatest = std::max(greatest.value_or(0), lags_[address].get());
  }
  return greatest;
}

}  // namespace tarn
