#include "cli/commands.h"
#include "cli/engine/commands.h"
#include "sync/tracking/log_upkeep.h"

namespace tarn {

int RunStatusWithLags(const Invocation& invocation) {
  LogLags lags(invocation.resources);
  return ShowStatus(invocation, [&](const Catalog& catalog, const TableVersion& table) {
    return lags.Of(catalog, table);
  });
}

}  // namespace tarn
