#pragma once

#include <string>
#include <vector>

#include "connectors/target.h"
#include "sql/session.h"

namespace tarn {

// The columns that `query` gives. It is planned, but not run.
std::vector<QueryColumn> DescribeQuery(SqlSession& session, const std::string& query);

// Whether `query` only reads every row of some Parquet files, with no filter, join or sort.
bool IsPlainScan(SqlSession& session, const std::string& query);

}  // namespace tarn
