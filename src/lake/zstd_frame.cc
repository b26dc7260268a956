#include "lake/zstd_frame.h"

#include <zstd.h>

#include <memory>

#include "base/error.h"

namespace tarn {

size_t ZstdBound(size_t size) { return ZSTD_compressBound(size); }

size_t CompressZstd(std::string_view bytes, std::span<char> out, int level, bool checksum) {
  struct Deleter {
    void operator()(ZSTD_CCtx* context) const noexcept { ZSTD_freeCCtx(context); }
  };
  thread_local const std::unique_ptr<ZSTD_CCtx, Deleter> context(ZSTD_createCCtx());
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, checksum ? 1 : 0);
  const size_t size =
      ZSTD_compress2(context.get(), out.data(), out.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw Error(ErrorKind::kIo, ZSTD_getErrorName(size));
  return size;
}

}  // namespace tarn
