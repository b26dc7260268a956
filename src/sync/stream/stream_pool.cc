#include "sync/stream/stream_pool.h"

#include <utility>

#include "connectors/registry.h"
#include "sync/state/checkpoint.h"

namespace tarn {

Stream& StreamPool::Open(const std::string& table, const Shard& shard, const TableOptions& options,
                         const StreamOptions& secrets) {
  StreamOptions all = secrets;
  all.insert(options.stream_options.begin(), options.stream_options.end());
  Entry& entry = open_[table][shard.Id()];
  if (!entry.stream || entry.address != shard.address || entry.options != all) {
    entry.stream = OpenStream(shard.address, all, resources_, options.password);
    entry.address = shard.address;
    entry.options = std::move(all);
  }
  return *entry.stream;
}

void StreamPool::Release(const std::string& table) {
  if (!follows_) open_.erase(table);
}

std::optional<int64_t> StreamLag(const TableVersion& table, const Resources& resources) {
  const TableOptions options = TableOptions::Parse(Definition::FromJson(table.definition).settings);
  std::optional<int64_t> total;
  for (const auto& [id, shard] : Checkpoint::FromJson(table.checkpoint).shards) {
    if (shard.stream_position.empty()) continue;
    const std::unique_ptr<Stream> stream =
        OpenStream(shard.shard.address, options.stream_options, resources, options.password);
    if (const std::optional<int64_t> lag = stream->Lag(shard.stream_position))
      total = total.value_or(0) + *lag;
  }
  return total;
}

}  // namespace tarn
