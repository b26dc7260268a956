#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "serve/postgres/settings.h"
#include "serve/query_service.h"

namespace tarn::pgwire {

// A WITH clause for each of these that `sql` mentions, as of the snapshot of `request`:
//
//   tarn_login      catalog_name, role_name
//   tarn_settings   name, setting
//   tarn_types      oid, name, sql_name, bytes, category, element, array_oid
//   tarn_schemas    oid, name
//   tarn_relations  oid, name, full_name, schema_oid, schema_name, kind, row_count, bytes,
//   definition tarn_columns    relation, number, name, type_oid, modifier
//
// An oid stays the same as long as the name does. Throws Error.
std::vector<std::string> ListingClauses(QueryService& service, const Settings& settings,
                                        const QueryRequest& request, std::string_view sql);

}  // namespace tarn::pgwire
