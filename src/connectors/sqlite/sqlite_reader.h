#pragma once

#include <atomic>
#include <memory>

#include "base/resources.h"
#include "connectors/source.h"
#include "connectors/sqlite/file/snapshot.h"

namespace tarn::sqlite {

// A reader of one table, view or query of `snapshot`. It sets `state_lost`, which must outlive it,
// before it throws StateLost.
std::unique_ptr<TableReader> OpenReader(std::shared_ptr<const Snapshot> snapshot,
                                        const ReadRequest& request, const Resources& resources,
                                        std::atomic<bool>& state_lost);

}  // namespace tarn::sqlite
