#pragma once

#include <arrow/util/type_fwd.h>

#include <string_view>

namespace tarn {

struct Compression {
  arrow::Compression::type codec = arrow::Compression::ZSTD;
  int level = 1;

  bool operator==(const Compression& other) const = default;

  // Reads CODEC[:LEVEL]. Throws kUsage.
  static Compression Parse(std::string_view text);
};

}  // namespace tarn
