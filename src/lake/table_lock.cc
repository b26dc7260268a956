#include "lake/table_lock.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"

namespace tarn {
namespace {

File OpenLockFile(Lake& lake, const std::string& table) {
  lake.catalog();
  return File::Open(JoinPath(lake.paths().Locks(), TableFolder(Lowercase(table))),
                    O_RDWR | O_CREAT);
}

}  // namespace

TableLock::TableLock(Lake& lake, const std::string& table) : file_(OpenLockFile(lake, table)) {
  if (!file_.TryLockExclusive(0, 1)) {
    throw Error(ErrorKind::kBusy, fmt::format("another run holds table '{}'", table))
        .WithHint("try again when it has finished");
  }
}

}  // namespace tarn
