#pragma once

#include <optional>
#include <string>

#include "catalog/lake_paths.h"
#include "connectors/target.h"
#include "sql/query_runner.h"

namespace tarn {

// What LoadRequest::from means.
struct LoadInput {
  std::string script;  // Its last statement is a query.
  std::string name;    // If it is the name of a table or view.

  // Throws kUsage for SQL that ends in no query.
  static LoadInput Of(const std::string& from, const LakePaths& lake);

  // DuckDB prefers a file in the working folder to one on its search path. This is the script
  // with such paths made to start at `folder`.
  std::string ScriptIn(const std::string& folder) const;
};

// Reads NAME or SCHEMA.NAME, where either part may be in double quotes. Throws kUsage.
TableName ParseTableName(const std::string& text);

// A text that changes whenever the query's rows may have. Nullopt unless they depend only on the
// lake's tables, or only on local files that the query names as constants.
std::optional<std::string> StampOfRows(const LentQuery& query);

}  // namespace tarn
