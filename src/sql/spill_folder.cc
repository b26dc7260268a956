#include "sql/spill_folder.h"

#include <fcntl.h>

#include <cstdlib>

#include "base/error.h"
#include "base/file_system.h"

namespace tarn {

SpillFolder::SpillFolder() : SpillFolder(PrivateFolder("spill")) {}

SpillFolder::SpillFolder(const std::string& parent)
    : locks_(File::Open(parent + "/locks", O_RDWR | O_CREAT, 0600)) {
  for (const FolderEntry& entry : ListFolder(parent)) {
    if (!entry.is_folder) continue;
    const int64_t slot = std::strtoll(entry.name.c_str(), nullptr, 10);
    const File claim = File::Open(locks_.path(), O_RDWR);
    if (claim.TryLockExclusive(slot, slot + 1))
      FileSystem().RemoveTree(JoinPath(parent, entry.name));
  }
  int64_t slot = 0;
  while (!locks_.TryLockExclusive(slot, slot + 1)) ++slot;
  path_ = JoinPath(parent, std::to_string(slot));
}

SpillFolder::~SpillFolder() {
  try {
    FileSystem().RemoveTree(path_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next session removes it.
  }
}

}  // namespace tarn
