#pragma once

#include <string_view>

#include "serve/query_service.h"

namespace tarn {

// Reads the body of POST /query: "sql", and perhaps "params", "format", "spreadsheet" and "cache".
// A number among the parameters keeps every digit. Throws kUsage.
QueryRequest ParseQueryBody(std::string_view body);

// Throws kUsage, with the choices, unless `name` is a format's.
Format ParseFormat(const std::string& name);

}  // namespace tarn
