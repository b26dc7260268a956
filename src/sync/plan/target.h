#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "lake/lake.h"
#include "sync/definition.h"
#include "sync/source_pool.h"
#include "sync/sync.h"

namespace tarn {

// One table of the lake, and what a request says of it.
struct Target {
  std::string name;
  std::vector<SourceSpec> sources;   // Canonical. With none, it has the recorded ones.
  std::optional<std::string> table;  // Its name in the source, if the request gives one.
  Settings settings;
  bool is_stream = false;
  StreamFlags stream_flags;
  StreamOptions secret_options;  // Those of --option that `settings` must not hold.
  bool replace = false;
  const Crew* crew = nullptr;
  bool full = false;
  bool resume = false;
  bool dry_run = false;

  // Either says that it is not to be synced.
  std::string skipped_as;
  std::optional<Error> error;
};

// The tables that Sync's arguments stand for, each once. Throws kUsage.
std::vector<Target> FindTargets(Lake& lake, SourcePool& pool, std::span<const SyncRequest> requests,
                                bool and_remembered);

}  // namespace tarn
