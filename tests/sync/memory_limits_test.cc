// Refusals that the least --memory would need a huge source for.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "connectors/registry.h"
#include "sync/tracking/shard_change.h"
#include "tests/connectors/sqlite_testing.h"

namespace tarn {
namespace {

using testing::EndsWith;

TEST(MemoryLimitsTest, TooManySlices) {
  const TestDatabase db("CREATE TABLE t (a)");
  const std::unique_ptr<Source> source = db.Open();
  const std::unique_ptr<TableReader> reader = source->OpenTable({.table = "t"});
  EXPECT_EQ(ShardChange().Plan(*reader, {.memory_bytes = 1000}).size(), 1);
  EXPECT_THAT(
      ErrorOf(ErrorKind::kSource, [&] { ShardChange().Plan(*reader, {.memory_bytes = 999}); }),
      EndsWith("of memory, and there is 999 B / raise --memory"));
}

TEST(MemoryLimitsTest, TooManyFilesOfASource) {
  const TestDatabase db;
  const std::string folder = ParentPath(db.path());
  for (const char* name : {"a.csv", "b.csv", "c.csv"})
    File::Open(JoinPath(folder, name), O_WRONLY | O_CREAT).WriteAt(0, "n\n1\n");
  const auto source = OpenSource(JoinPath(folder, "*.csv"), {.memory_bytes = 2000});
  EXPECT_THAT(ErrorOf(ErrorKind::kSource, [&] { source->OpenTable({}); }),
              EndsWith("more than 2 files / raise --memory"));
}

}  // namespace
}  // namespace tarn
