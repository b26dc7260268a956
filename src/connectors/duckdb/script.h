#pragma once

#include <string>
#include <vector>

#include "connectors/target.h"
#include "sql/session.h"

namespace tarn::duckdb {

// The temporary table that takes some batches at a time. DuckDB's way in for Arrow knows no
// defaults, and may hide a failure.
inline constexpr const char* kStage = "tarn_stage";

// As LoadTarget's.
ValueForm FormFor(const TargetColumn& target, const QueryColumn& source);

// What a load runs on its copy of the file.
struct Script {
  // Finds the place in the stage, and the text, of a value that a column's type would change.
  struct Check {
    size_t column = 0;
    std::string sql;
  };

  // Puts back the rows of a table that refers to the loaded one.
  struct Return {
    std::string table;
    std::string sql;
  };

  std::vector<std::string> before;
  std::string make_stage;
  std::vector<Check> checks;
  std::vector<std::string> drain_stage;
  std::vector<Return> returns;  // After the COMMIT.
  std::vector<std::string> notes;

  // Throws kData for a `replace` that would break other objects.
  static Script For(SqlSession& session, const LoadPlan& plan);
};

}  // namespace tarn::duckdb
