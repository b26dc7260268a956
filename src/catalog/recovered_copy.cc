#include "catalog/recovered_copy.h"

#include <fcntl.h>
#include <sqlite3.h>

#include "base/file.h"
#include "base/file_system.h"
#include "base/hash.h"
#include "catalog/catalog_file.h"

namespace tarn {
namespace {

struct PrivateCopy {
  PrivateCopy() = default;
  PrivateCopy(const PrivateCopy&) = delete;
  PrivateCopy& operator=(const PrivateCopy&) = delete;
  ~PrivateCopy() {
    (void)std::remove(path.c_str());
    (void)std::remove((path + "-journal").c_str());
  }

  std::string path = JoinPath(PrivateFolder("catalogs"), UniqueName());
};

}  // namespace

std::unique_ptr<SqliteConnection> OpenRecoveredCopy(const std::string& catalog) {
  const std::optional<std::string> journal = ReadFileIfPresent(catalog + "-journal");
  if (!journal) return nullptr;
  const PrivateCopy copy;
  const std::shared_ptr<const File> file = OpenCatalogFile(catalog);
  std::string buffer(size_t{1} << 20, '\0');
  for (int64_t offset = 0, size = std::ssize(buffer); size == std::ssize(buffer); offset += size) {
    size = static_cast<int64_t>(file->ReadAt(offset, buffer));
    FileSystem().Write(copy.path, offset, std::string_view(buffer).substr(0, size));
  }
  // While this journal stands, the only writes are of its own pages, which the copy gets too.
  if (ReadFileIfPresent(catalog + "-journal") != journal) return nullptr;
  File::Open(copy.path + "-journal", O_WRONLY | O_CREAT).WriteAt(0, *journal);

  auto db =
      std::make_unique<SqliteConnection>(copy.path, SQLITE_OPEN_READWRITE, ErrorKind::kLake, 0);
  db->Execute("PRAGMA schema_version");
  return db;
}

}  // namespace tarn
