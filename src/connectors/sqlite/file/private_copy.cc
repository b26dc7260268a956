#include "connectors/sqlite/file/private_copy.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cerrno>
#include <string>

#include "base/hash.h"
#include "base/parallel.h"

namespace tarn::sqlite {
namespace {

constexpr int64_t kBlockSize = 128 << 10;

}  // namespace

PrivateCopy::PrivateCopy(int threads)
    : threads_(threads),
      file_(File::Open(JoinPath(PrivateFolder("copies"), UniqueName() + ".db"),
                       O_RDWR | O_CREAT | O_EXCL, 0600)) {
  // libsqlite needs a name to open the file, and none afterwards.
  try {
    db_ = std::make_unique<SqliteConnection>(file_.path(), SQLITE_OPEN_READONLY, ErrorKind::kSource,
                                             0);
  } catch (...) {
    unlink(file_.path().c_str());
    throw;
  }
  unlink(file_.path().c_str());
}

void PrivateCopy::CatchUp(const File& original) {
  const int64_t size = original.Size();
  const size_t copied_blocks = block_hashes_.size();
  block_hashes_.resize((size + kBlockSize - 1) / kBlockSize);
  std::vector<std::string> buffers(threads_);
  ParallelFor(block_hashes_.size(), threads_, [&](size_t block, int worker) {
    std::string& buffer = buffers[worker];
    buffer.resize(kBlockSize);
    const int64_t offset = static_cast<int64_t>(block) * kBlockSize;
    const std::string_view bytes(buffer.data(), original.ReadAt(offset, buffer));
    const uint64_t hash = Hash64(bytes);
    if (block < copied_blocks && hash == block_hashes_[block]) return;
    block_hashes_[block] = hash;
    try {
      file_.WriteAt(offset, bytes);
    } catch (Error& error) {
      error.AddContext("copying the database so that its writers need not wait");
      throw std::move(error).WithHint(
          "free some disk space, set XDG_CACHE_HOME to a larger disk, or put the database in WAL "
          "mode, which needs no copy");
    }
  });
  if (file_.Size() > size) {
    if (ftruncate(file_.descriptor(), size) != 0) throw SystemError("shorten", file_.path(), errno);
  }
}

}  // namespace tarn::sqlite
