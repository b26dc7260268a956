#include "lake/parquet/compression.h"

#include <arrow/util/compression.h>
#include <fmt/format.h>

#include <map>
#include <string>

#include "base/error.h"
#include "base/number_text.h"
#include "base/text.h"
#include "lake/arrow_types.h"

namespace tarn {

Compression Compression::Parse(std::string_view text) {
  using arrow::util::Codec;
  constexpr int kDefault = arrow::util::kUseDefaultCompressionLevel;
  const std::map<std::string, Compression> codecs = {
      {"zstd", {}},
      {"snappy", {arrow::Compression::SNAPPY, kDefault}},
      {"gzip", {arrow::Compression::GZIP, 6}},
      {"lz4", {arrow::Compression::LZ4, kDefault}},
      {"brotli", {arrow::Compression::BROTLI, kDefault}},
      {"none", {arrow::Compression::UNCOMPRESSED, kDefault}},
      {"uncompressed", {arrow::Compression::UNCOMPRESSED, kDefault}},
  };
  const size_t colon = text.find(':');
  const std::string name = Lowercase(Trim(text.substr(0, colon)));
  const auto found = codecs.find(name);
  if (found == codecs.end()) {
    throw Error(ErrorKind::kUsage, fmt::format("there is no compression '{}'", name))
        .WithHint("use zstd, snappy, gzip, lz4, brotli or none");
  }
  Compression compression = found->second;
  if (colon == std::string_view::npos) return compression;

  if (!Codec::SupportsCompressionLevel(compression.codec) ||
      compression.codec == arrow::Compression::LZ4) {
    throw Error(ErrorKind::kUsage, fmt::format("compression '{}' has no levels", name))
        .WithHint(fmt::format("use --compression {}", name));
  }
  const int highest = Unwrap(Codec::MaximumCompressionLevel(compression.codec));
  compression.level = NumberFrom<int>(text.substr(colon + 1)).value_or(0);
  if (compression.level < 1 || compression.level > highest) {
    throw Error(ErrorKind::kUsage,
                fmt::format("'{}' is not a level of {}", text.substr(colon + 1), name))
        .WithHint(fmt::format("give a level from 1 to {}", highest));
  }
  return compression;
}

}  // namespace tarn
