#pragma once

#include <string>

#include "catalog/view_record.h"
#include "lake/lake.h"
#include "sql/session.h"

namespace tarn {

// The record of a view `name` that has never been refreshed, with the relative paths in its SQL
// made absolute from `folder`. Throws unless the SQL is one query, which DuckDB can plan and which
// does not lead back to the view.
ViewRecord CheckDefinition(SqlSession& session, Lake& lake, const std::string& name,
                           ViewDefinition definition, const std::string& folder);

}  // namespace tarn
