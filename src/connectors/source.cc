#include "connectors/source.h"

#include "base/error.h"
#include "connectors/change_log.h"

namespace tarn {

std::unique_ptr<ChangeLog> Source::OpenLog(const std::string& /*name*/) {
  throw Error(ErrorKind::kUsage, "--cdc needs a PostgreSQL source")
      .WithHint("leave it out, or turn it off with --no-cdc; every change is found without it");
}

}  // namespace tarn
