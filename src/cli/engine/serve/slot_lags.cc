#include "cli/engine/serve/slot_lags.h"

#include <utility>

#include "sync/tracking/log_upkeep.h"

namespace tarn {

SlotLags::SlotLags(const LakePaths& lake, const Resources& resources)
    : asker_([this, lake, resources](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          Refresh(lake, resources);
          std::unique_lock lock(mutex_);
          wake_.wait_for(lock, stop, std::chrono::seconds(15), [this] { return has_new_table_; });
          has_new_table_ = false;
        }
      }) {}

std::optional<int64_t> SlotLags::Of(const std::string& table) const {
  const std::scoped_lock lock(mutex_);
  const auto found = by_table_.find(table);
  if (found == by_table_.end()) {
    has_new_table_ = true;
    wake_.notify_all();
    return std::nullopt;
  }
  if (found->second.error) throw Error(*found->second.error);
  return found->second.bytes;
}

void SlotLags::Refresh(const LakePaths& lake, const Resources& resources) try {
  const auto catalog = Catalog::OpenIfPresent(lake);
  if (!catalog) return;
  LogLags lags(resources);
  std::map<std::string, Lag> found;
  const std::vector<TableVersion> tables = catalog->Tables(catalog->Pin().snapshot);
  for (const TableVersion& table : tables) {
    try {
      found[table.name].bytes = lags.Of(*catalog, table);
    } catch (const Error& error) {
      found[table.name].error = error;
    }
  }
  const std::scoped_lock lock(mutex_);
  by_table_ = std::move(found);
} catch (const std::exception&) {
  return;  // A status meets the same fault in the lake, and tells it.
}

}  // namespace tarn
