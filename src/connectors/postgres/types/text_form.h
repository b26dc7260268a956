#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/types/binary_form.h"

// Values as the server writes them under kTextSettings. Each gives nullopt for any other text.
namespace tarn::postgres {

// A finite date or timestamp of any year, in microseconds since 1970.
struct ServerTime {
  Int128 local = 0;
  std::optional<int64_t> offset;
};
std::optional<ServerTime> ParseServerTime(std::string_view text);

// "-12:30:00.5", with any number of hours.
std::optional<int64_t> ParseClock(std::string_view text);

std::optional<Duration> ParseInterval(std::string_view text);

std::optional<std::string> ParseBytea(std::string_view text);

// The elements of an array with one dimension that starts at 1.
std::optional<std::vector<std::optional<std::string>>> ParseList(std::string_view text,
                                                                 char delimiter);

}  // namespace tarn::postgres
