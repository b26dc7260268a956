#include "sql/known_functions.h"

#include <gtest/gtest.h>

#include <set>

#include "sql/query_shape.h"
#include "tests/sql/sql_testing.h"

namespace tarn {
namespace {

TEST(KnownFunctionsTest, DuckDbAgreesThatTheListedOnesAreDeterministic) {
  SqlSession session(kSmallResources);
  std::set<std::string> known = {"first_value", "last_value", "nth_value"};
  for (const auto& row : session.QueryText(
           "SELECT function_name, stability, macro_definition FROM duckdb_functions() "
           "WHERE function_type NOT LIKE 'table%'")) {
    if (!IsDeterministic(*row[0])) continue;
    known.insert(*row[0]);
    EXPECT_EQ(row[1].value_or("CONSISTENT"), "CONSISTENT") << *row[0];
    if (!row[2]) continue;
    const QueryShape shape = ReadQueryShape(session, "SELECT " + *row[2]).value();
    for (const std::string& called : shape.functions) {
      EXPECT_TRUE(IsDeterministic(called)) << *row[0] << " calls " << called;
    }
  }
  for (const std::string_view name : DeterministicFunctions()) {
    EXPECT_TRUE(known.contains(std::string(name))) << name;
  }
}

}  // namespace
}  // namespace tarn
