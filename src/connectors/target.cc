#include "connectors/target.h"

#include <fmt/format.h>

#include "base/units.h"
#include "base/utf8.h"

namespace tarn {

Error RefusedValue(const TargetColumn& column, int64_t row, std::string_view value,
                   std::string_view fault) {
  constexpr size_t kLongestShown = 60;
  std::string shown;
  for (const char c : Utf8Prefix(value, kLongestShown)) {
    shown += c == '\0' ? std::string("\\0") : std::string(1, c);
  }
  if (value.size() > kLongestShown) shown += "...";
  return Error(ErrorKind::kData, fmt::format("column '{}' ({}), row {}: '{}' {}", column.name,
                                             column.declared, FormatCount(row), shown, fault))
      .WithHint("change the value in the query, or the column's type in the target");
}

}  // namespace tarn
