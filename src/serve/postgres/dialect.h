#pragma once

#include <cstdint>
#include <vector>

#include "serve/postgres/command.h"
#include "serve/postgres/settings.h"
#include "serve/query_service.h"

namespace tarn::pgwire {

// Puts into DuckDB's SQL what clients ask of any PostgreSQL: the schema `public`, functions such as
// version(), and queries of pg_catalog and information_schema. Those tables become WITH clauses of
// the query, which the service then checks like any other. Returns the SET that
// each set_config() in it stands for. Throws Error or a Rejection.
std::vector<Command> Translate(QueryService& service, const Settings& settings, int32_t process,
                               QueryRequest& request);

}  // namespace tarn::pgwire
