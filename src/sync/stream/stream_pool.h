#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/resources.h"
#include "catalog/table.h"
#include "connectors/stream.h"
#include "sync/plan/shards.h"
#include "sync/table_options.h"

namespace tarn {

// Keeps each table's streams open, so that under --follow they fetch between commits.
class StreamPool {
 public:
  StreamPool(const Resources& resources, bool follows) : resources_(resources), follows_(follows) {}

  // Good until the next call for that table and shard.
  Stream& Open(const std::string& table, const Shard& shard, const TableOptions& options,
               const StreamOptions& secrets);
  // Ends a table's streams, unless they will be read again.
  void Release(const std::string& table);

  bool follows() const { return follows_; }

 private:
  struct Entry {
    std::string address;
    StreamOptions options;
    std::unique_ptr<Stream> stream;
  };

  Resources resources_;
  bool follows_;
  std::map<std::string, std::map<std::string, Entry>> open_;  // By table, then shard.
};

// About how many rows of its streams a table lacks; nullopt if none can tell. Throws if one cannot
// be reached.
std::optional<int64_t> StreamLag(const TableVersion& table, const Resources& resources);

}  // namespace tarn
