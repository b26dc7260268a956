#include "catalog/catalog_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <map>
#include <mutex>

#include "base/error.h"

namespace tarn {

std::shared_ptr<const File> OpenCatalogFile(const std::string& path) {
  struct Kept {
    struct stat status = {};
    std::shared_ptr<const File> file;
  };
  static std::mutex mutex;
  static std::map<std::string, Kept> by_path;

  struct stat now = {};
  if (stat(path.c_str(), &now) != 0) throw SystemError("open", path, errno);
  const std::scoped_lock lock(mutex);
  Kept& kept = by_path[path];
  if (!kept.file || kept.status.st_dev != now.st_dev || kept.status.st_ino != now.st_ino) {
    kept.file = std::make_shared<const File>(File::Open(path, O_RDONLY));
    fstat(kept.file->descriptor(), &kept.status);
  }
  return kept.file;
}

}  // namespace tarn
