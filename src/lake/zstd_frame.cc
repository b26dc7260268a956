#include "lake/zstd_frame.h"

#define ZSTD_STATIC_LINKING_ONLY  // For the name of one parameter.
#include <zstd.h>

#include <array>
#include <cstdint>
#include <memory>

#include "base/error.h"

namespace tarn {
namespace {

// Whether all bytes are about as common, as in packed numbers. zstd would count them all to learn
// that Huffman codes save it under 2%.
bool LooksRandom(std::string_view bytes) {
  constexpr size_t kStretches = 16;
  constexpr size_t kStretchSize = 64;
  constexpr size_t kSampled = kStretches * kStretchSize;
  if (bytes.size() < 4 * kSampled) return false;
  std::array<uint16_t, 256> seen = {};
  size_t equal_pairs = 0;
  for (size_t i = 0; i < kStretches; ++i) {
    for (const char byte : bytes.substr(i * (bytes.size() / kStretches), kStretchSize))
      equal_pairs += seen[static_cast<uint8_t>(byte)]++;
  }
  constexpr size_t kByChance = kSampled * kSampled / 2 / seen.size();
  return equal_pairs < kByChance + (kByChance / 4);
}

}  // namespace

size_t ZstdBound(size_t size) { return ZSTD_compressBound(size); }

size_t CompressZstd(std::string_view bytes, std::span<char> out, const ZstdOptions& options) {
  struct Deleter {
    void operator()(ZSTD_CCtx* context) const noexcept { ZSTD_freeCCtx(context); }
  };
  thread_local const std::unique_ptr<ZSTD_CCtx, Deleter> context(ZSTD_createCCtx());
  const auto set = [](ZSTD_cParameter name, int value) {
    ZSTD_CCtx_setParameter(context.get(), name, value);
  };
  ZSTD_CCtx_reset(context.get(), ZSTD_reset_session_and_parameters);
  set(ZSTD_c_compressionLevel, options.level);
  set(ZSTD_c_checksumFlag, options.checksum ? 1 : 0);
  if (options.level == 1 && options.short_values) {
    set(ZSTD_c_hashLog, 12);
    set(ZSTD_c_minMatch, 7);
    set(ZSTD_c_targetLength, 4);
    // A target length would otherwise leave literals uncompressed.
    set(ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
  }
  if (options.level == 1 && LooksRandom(bytes)) set(ZSTD_c_literalCompressionMode, ZSTD_ps_disable);
  const size_t size =
      ZSTD_compress2(context.get(), out.data(), out.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw Error(ErrorKind::kIo, ZSTD_getErrorName(size));
  return size;
}

}  // namespace tarn
