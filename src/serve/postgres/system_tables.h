#pragma once

#include <set>
#include <string>
#include <string_view>

#include "serve/postgres/settings.h"
#include "serve/query_service.h"

// The tables of pg_catalog and information_schema that the port has. Names are in lower case.
namespace tarn::pgwire {

bool IsSystemTable(std::string_view schema, std::string_view name);

// WITH clauses, between commas, for `tables` and for the tarn_ tables that they or `sql` read. They
// show the snapshot of `request`. Throws Error.
std::string SystemClauses(QueryService& service, const Settings& settings,
                          const QueryRequest& request, const std::set<std::string>& tables,
                          std::string_view sql);

}  // namespace tarn::pgwire
