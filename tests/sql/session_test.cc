#include "sql/session.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "tests/sql/sql_testing.h"

namespace tarn {
namespace {

constexpr Resources kThreeThreads = {.threads = 3, .memory_bytes = kSmallResources.memory_bytes};

// The first row group gives rows at once. Other threads search the rest, slowly and in vain.
void FailAmidRows(SqlSession&& session) {
  session.Execute("CREATE TABLE t AS FROM range(500_000)");
  QueryResult result = session.Query(
      "SELECT repeat('x', 100) FROM t WHERE CASE WHEN range < 100_000 THEN true "
      "ELSE levenshtein(repeat(range::TEXT, 3), repeat('x', 20)) = 0 END");
  ASSERT_GT(result.Next()->length, 0);
  throw Error(ErrorKind::kIo, "the reader has left");
}

TEST(SqlSessionTest, AFailureAmidRowsEndsTheQueryBeforeItsSession) {
  for (int i = 0; i < 5; ++i) EXPECT_THROW(FailAmidRows(SqlSession(kThreeThreads)), Error);
}

TEST(SqlSessionTest, AGuestThatFailsAmidRowsLeavesItsHostWhole) {
  SqlSession host(kThreeThreads);
  for (int i = 0; i < 5; ++i) EXPECT_THROW(FailAmidRows(SqlSession(host, nullptr)), Error);
  EXPECT_EQ(Flatten(host.QueryText("SELECT count(*) FROM duckdb_databases() WHERE NOT internal")),
            "1");
}

}  // namespace
}  // namespace tarn
