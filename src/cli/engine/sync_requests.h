#pragma once

#include <vector>

#include "cli/invocation.h"
#include "sync/sync.h"

namespace tarn {

struct SyncRequests {
  std::vector<SyncRequest> requests;
  bool and_remembered = false;
};

// Whether `tarn sync` names neither a source nor a table, and so means views, loads and pushes too.
bool IsBareSync(const Invocation& invocation);

// What a [tables] block asks for, with the stated options laid over its own. Throws kUsage.
SyncRequest BlockRequest(const Block& block, const Invocation& invocation);

// What `tarn sync` asks for. Sources on the command line stand alone. Without them it means the
// tables of tarn.toml and of the lake, or those that --table picks, each with the stated options
// laid over its own. Throws kUsage.
SyncRequests GatherSyncRequests(const Invocation& invocation);

}  // namespace tarn
