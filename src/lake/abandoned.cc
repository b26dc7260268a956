#include "lake/abandoned.h"

#include <sys/stat.h>

#include "base/calendar.h"
#include "base/error.h"
#include "base/file.h"
#include "lake/expiry.h"
#include "lake/held_table.h"

namespace tarn {

void FreeAbandonedTables(Lake& lake) {
  const int64_t long_ago = Now() - kKeepVersions.count();
  for (const FolderEntry& entry : ListFolder(lake.paths().Data())) {
    struct stat status = {};
    if (stat(JoinPath(lake.paths().Data(), entry.name).c_str(), &status) != 0) continue;
    if (status.st_mtime * kMicrosPerSecond > long_ago) continue;
    const std::string name = TableOfFolder(entry.name);
    const std::optional<TableVersion> version = lake.catalog().Current(name);
    if (version && (!version->dropped() || version->time > long_ago)) continue;
    try {
      HeldTable(lake, name).Expire(std::nullopt);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted) throw;
    }
  }
}

}  // namespace tarn
