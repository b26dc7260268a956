#pragma once

#include <functional>
#include <span>

#include "sync/table_sync.h"

namespace tarn {

using TableWork = std::function<SyncReport(const Target&, const HandOver&)>;
using TableReporter = std::function<void(const Target&, const SyncReport&)>;

// Does `work` for each target that is `wanted`, and reports each, in order, once it is committed.
// With many targets, small commits go on beside the next tables' work. All three are called on this
// thread. Throws kInterrupted, after it has reported what was committed.
void SyncInTurn(Lake& lake, std::span<const Target> targets,
                const std::function<bool(const Target&)>& wanted, const TableWork& work,
                const TableReporter& reporter);

}  // namespace tarn
