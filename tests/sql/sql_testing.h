#pragma once

#include <string>

#include "sql/session.h"

namespace tarn {

inline constexpr Resources kSmallResources = {.threads = 2, .memory_bytes = int64_t{512} << 20};

// Rows as "a|b;c|∅".
inline std::string Flatten(const TextRows& rows) {
  std::string text;
  for (const auto& row : rows) {
    if (&row != rows.data()) text += ';';
    for (const auto& value : row) text += (&value == row.data() ? "" : "|") + value.value_or("∅");
  }
  return text;
}

}  // namespace tarn
