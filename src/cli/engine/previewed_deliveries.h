#pragma once

#include <span>
#include <vector>

#include "cli/engine/deliveries.h"
#include "cli/engine/job.h"
#include "sync/sync.h"

namespace tarn {

// The loads or pushes that `tarn sync --dry-run` can show. One that reads a table or a view which
// the sync has yet to create has nothing to look at, so this leaves it out and says so.
std::vector<Block> PreviewedDeliveries(Job& job, const Config& config, DeliveryKind kind,
                                       std::vector<Block> blocks,
                                       std::span<const SyncReport> reports);

}  // namespace tarn
