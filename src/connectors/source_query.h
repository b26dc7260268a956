#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

// What databases have in common in taking the SQL of --query.
namespace tarn {

// In brackets, without its semicolon, and safe from a comment at its end.
inline std::string AsSubquery(std::string_view query) {
  return "(" + std::string(query.substr(0, query.find_last_not_of("; \t\r\n") + 1)) + "\n)";
}

inline Error QueryHasParameter() {
  return Error(ErrorKind::kUsage, "the query has a parameter, which nothing would fill")
      .WithHint("write the value into the query");
}

}  // namespace tarn
