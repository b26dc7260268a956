#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "serve/query_service.h"

namespace tarn::pgwire {

// What a query takes and gives.
struct Description {
  std::vector<uint32_t> parameter_types;
  std::string row_description;  // The whole message.
};

// Describes the SQL of `request` without running it. `declared` has a type for each of $1, $2 and
// so on, or 0 for one that is to get the type that its place calls for. Throws Error.
Description DescribeQuery(QueryService& service, QueryRequest request,
                          const std::vector<uint32_t>& declared);

}  // namespace tarn::pgwire
