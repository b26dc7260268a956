#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/mssql/schema.h"

namespace tarn::mssql {

// What a load runs once its rows are in the stage. The table is not touched before.
struct Script {
  // Finds the number of a row that has to be refused, and the text of its value.
  struct Check {
    size_t column = 0;
    std::string sql;
    std::string fault;  // As RefusedValue takes it.
  };

  std::vector<Check> checks;
  std::vector<std::string> transaction;  // Up to its COMMIT.

  // `facts` is empty for a missing table. Throws kData for a `replace` that would break others.
  static Script For(const LoadPlan& plan, const std::optional<TableFacts>& facts);
};

}  // namespace tarn::mssql
