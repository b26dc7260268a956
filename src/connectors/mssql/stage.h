#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/mssql/connection.h"
#include "connectors/target.h"

// Rows are bulk-copied into a temporary table, from which an ordinary INSERT takes them. FreeTDS's
// bulk copy cannot go straight to the table: it sends every column, so a NULL and a default cannot
// both be kept; it takes one hint, so not both KEEP_NULLS and CHECK_CONSTRAINTS; and it trims text
// and makes an empty value NULL. For that last reason text and bytes travel as varbinary, behind a
// byte that is then dropped.
namespace tarn::mssql {

inline constexpr std::string_view kStage = "#tarn_stage";

// The stage has the column `n`, a row's number, and then `c0`, `c1` and so on.
std::string CreateStageSql(const LoadPlan& plan);
// The expression that reads a loaded column back from it.
std::string StagedValueSql(const LoadPlan& plan, size_t column);

// A batch as DB-Library takes it.
struct StagedRows {
  // Throws RefusedValue.
  StagedRows(const LoadPlan& plan, const LoadBatch& batch);

  struct Cell {
    size_t start = 0;  // In `bytes`.
    int32_t size = 0;  // 0 for NULL.
  };
  std::string bytes;
  std::vector<Cell> cells;  // Row by row.
};

// One bulk copy into the stage. Nothing else may use the connection until Finish.
class BulkCopy {
 public:
  BulkCopy(Connection& connection, const LoadPlan& plan) : connection_(connection), plan_(plan) {}

  void Send(StagedRows& rows);
  void Finish();

 private:
  void Start();

  Connection& connection_;
  const LoadPlan& plan_;
  int64_t sent_ = 0;
};

}  // namespace tarn::mssql
