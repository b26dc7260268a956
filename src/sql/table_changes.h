#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "catalog/catalog.h"
#include "sql/session.h"

namespace tarn {

// A query for the net changes of a table from one snapshot to another. Its first column,
// `_change`, is 'insert', 'update' or 'delete'; the table's columns follow, with the later values
// for an update. Without a key, an update is a delete and an insert. It reads only the rows whose
// ids one snapshot has and the other lacks. Throws kLake if neither has the table, or a version has
// expired. The caller keeps both snapshots pinned.
std::string ChangesSql(SqlSession& session, const Catalog& catalog, std::string_view table,
                       int64_t since, int64_t until);

}  // namespace tarn
